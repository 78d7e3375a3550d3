"""Writing to the terminal, or to a pipe: colour and progress only on the first."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import yaml
from rich import progress
from rich.console import Console
from rich.text import Text

from resolver.cache.lister import Progress
from resolver.cli.options import Output


def print_document(document: object, output: Output) -> None:
    # Both escape all that is not ASCII, so no name can act on a terminal.
    plain = msgspec.to_builtins(document)
    if output == Output.YAML:
        sys.stdout.write(yaml.safe_dump(plain, sort_keys=False))
    else:
        print(json.dumps(plain, indent=2))


def print_lines(lines: list[Text]) -> None:
    if sys.stdout.isatty():
        console = Console(highlight=False)
        for line in lines:
            # A wrapped line keeps its indentation.
            indent = len(line.plain) - len(line.plain.lstrip(" "))
            for part in line[indent:].wrap(console, max(console.width - indent, 20)):
                console.print(" " * indent, part, sep="", soft_wrap=True)
    else:
        text = "".join(f"{line.plain.rstrip()}\n" for line in lines)
        sys.stdout.buffer.write(text.encode(sys.stdout.encoding, errors="replace"))


@contextmanager
def list_progress() -> Iterator[Progress | None]:
    """A bar that is there only while kinds are being listed."""
    if not sys.stderr.isatty():
        yield None
        return
    bar = progress.Progress(
        progress.TextColumn("Listing kinds"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task("", total=None)

    def show(done: int, total: int) -> None:
        bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield show
    finally:
        bar.stop()
