"""What the commands about autoscalers print."""

from collections.abc import Iterator

from resolver.cli.failure import printable
from resolver.cli.terminal import styled, wrapped
from resolver.model import Target

_VERDICTS = {True: ("valid", "green"), False: ("invalid", "red"), None: ("unknown", "yellow")}


def verdict(target: Target) -> Iterator[str]:
    word, colour = _VERDICTS[target.valid]
    reason = f" ({target.reason})" if target.reason else ""
    yield wrapped(f"{styled(word, colour, bold=True)}{reason}: {printable(target.message)}")
    if target.selector:
        yield f"Its pods: {printable(target.selector)}"
