"""Writing to a terminal or to a pipe. Only the first gets colour and wrapped lines."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable

import msgspec
import typer

from resolver.cli.failure import Failure
from resolver.cli.options import Output


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    wants_none = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if wants_none or not (text and sys.stdout.isatty()):
        return text
    return typer.style(text, fg=colour, bold=bold or None, dim=dim or None)


def wrapped(text: str, indent: str = "") -> str:
    if not sys.stdout.isatty():
        return indent + text
    return textwrap.fill(
        text,
        shutil.get_terminal_size().columns,
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def print_document(document: object, output: str | None) -> None:
    # Both escape all that is not ASCII, so no name can act on a terminal.
    plain = msgspec.to_builtins(document)
    if output == Output.YAML:
        import yaml

        _write(yaml.safe_dump(plain, sort_keys=False))
    else:
        _write(json.dumps(plain, indent=2) + "\n")


def print_lines(lines: Iterable[str]) -> None:
    _write("".join(f"{line}\n" for line in lines))


def note(line: str) -> None:
    """For the person, where standard output may be for a program."""
    typer.echo(line, err=True)


def _write(text: str) -> None:
    encoding = sys.stdout.encoding  # It may lack the characters that draw a tree.
    try:
        typer.echo(text.encode(encoding, errors="replace").decode(encoding), nl=False)
    except OSError as error:
        # Or Python would try to write the rest once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # `head` has all that it wants.
            raise Failure(f"cannot write the output: {error.strerror}") from None
