"""kubectl's habits on a command line: flags before the command, and a plugin with no verb."""

from collections.abc import Collection, Iterator
from typing import Any

from typer.core import TyperGroup, TyperOption

from resolver.cli import PLUGIN

_KINDS_AS_WELL = ("pods", "workloads")
"""`kubectl owner pods` is the command, but `kubectl owner pods web-1` is KIND NAME."""


class KubectlStyleGroup(TyperGroup):
    """Moves the command to the front, so that it parses all flags itself."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own_flags = {flag for each in self.get_params(ctx) for flag in each.opts}
        if args and args[0] not in own_flags:
            words = list(_positions_of_words(args, self._flags_with_values()))
            first = args[words[0]] if words else None
            names_a_kind = first in _KINDS_AS_WELL and words[1:] and "/" not in args[words[1]]
            if ctx.info_name == PLUGIN and (first not in self.commands or names_a_kind):
                args = ["resolve", *args]
            elif words:
                # The value of an unknown flag looks like a word. The command will name that flag.
                at = next((each for each in words if args[each] in self.commands), words[0])
                args = [args[at], *args[:at], *args[at + 1 :]]
            elif not ctx.resilient_parsing:
                ctx.fail("Missing command.")
        return super().parse_args(ctx, args)

    def _flags_with_values(self) -> set[str]:
        return {
            flag
            for command in self.commands.values()
            for each in command.params
            if isinstance(each, TyperOption) and not each.is_flag
            for flag in each.opts
        }


def _positions_of_words(args: list[str], flags_with_values: Collection[str]) -> Iterator[int]:
    """Of the arguments that are neither a flag nor a flag's value."""
    remaining = enumerate(args)
    for position, argument in remaining:
        if argument in flags_with_values:
            next(remaining, None)
        elif not argument.startswith("-"):
            yield position
