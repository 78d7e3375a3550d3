"""The entry points of `kube-resolver` and `kubectl owner`."""

from resolver.cli.arguments import PLUGIN
from resolver.cli.commands import app


def main() -> None:
    app(prog_name="kube-resolver")


def main_as_plugin() -> None:
    app(prog_name=PLUGIN)
