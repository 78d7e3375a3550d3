"""The program, to which the modules in `commands` add their commands."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from resolver import __version__
from resolver.cli.arguments import KubectlStyleGroup

Command = Callable[..., None]

app = typer.Typer(
    cls=KubectlStyleGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def command(*examples: str) -> Callable[[Command], Any]:
    """Adds a function as the command of its name."""
    return app.command(epilog=_epilog(*examples))


def _epilog(*examples: str) -> str:
    return "\n".join(["\b", "Examples:", *(f"  kube-resolver {line}" for line in examples)])


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"kube-resolver {__version__}")
        raise typer.Exit


@app.callback(
    epilog=_epilog("resolve web-7d8c48bbd8-x2k4q -n shop", "tree deploy/web", "audit -A", "serve")
)
def root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Which workload controls this pod? Exact answers from ownerReferences; it only reads.

    A command's flags, such as -n and --context, may also stand before its name.

    Exit status: 0 fine; 1 not found, broken, an invalid target or an error finding; 2 bad usage,
    unreadable input, or a cluster that did not answer.
    """
