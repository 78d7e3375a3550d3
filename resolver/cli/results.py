"""The `Result` of a command whose document is a list."""

from collections.abc import Iterable, Iterator
from typing import Any

from resolver.cli.one_shot import Result
from resolver.cli.render.parts import gaps
from resolver.cli.terminal import note
from resolver.model.lists import List


def listed(document: List[Any], lines: Iterable[str], *, failed: bool = False) -> Result:
    return Result(document, lines, int(failed), document.unchecked, document.stale)


def with_gaps_aside(document: List[Any], lines: Iterable[str]) -> Iterator[str]:
    """For lines that a program may read. What was not checked goes to standard error."""
    yield from lines
    for line in gaps(document):
        note(line)
