"""The entry points of `kube-resolver` and `kubectl owner`."""

import sys

from resolver.cli import INTERRUPTED, PLUGIN, startup


def main(name: str = "kube-resolver") -> None:
    startup.begin()
    try:
        from resolver.cli.commands import app  # Ctrl-C may come while it loads.

        app(prog_name=name)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def main_as_plugin() -> None:
    main(PLUGIN)
