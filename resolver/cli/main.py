"""The entry points of `kube-resolver` and `kubectl owner`."""

import sys

from resolver.cli.commands import app


def main() -> None:
    app(prog_name="kube-resolver")


def main_as_plugin() -> None:
    """`kubectl owner pod/web-1` needs no `resolve`."""
    arguments = sys.argv[1:]
    commands = {command.name for command in app.registered_commands}
    own_flags = {"-h", "--help", "--version", "--install-completion", "--show-completion"}
    if arguments and arguments[0] not in commands | own_flags:
        arguments.insert(0, "resolve")
    app(arguments, prog_name="kubectl-owner")
