"""What the commands' outputs have in common: names, tables, and what was not checked."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from resolver.cli.failure import printable
from resolver.cli.terminal import styled, wrapped
from resolver.graph.kinds import group_of
from resolver.model import Identity, OwnerReference
from resolver.model.lists import List

SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
STALE = "This may be out of date: the cluster could not be reached."

_MOST_KINDS_NAMED = 6


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def spelled(api_version: str, kind: str, name: str) -> str:
    """As kubectl takes it. The group is shown for custom kinds, whose names can clash."""
    group = group_of(api_version)
    return printable(f"{kind}.{group}/{name}" if "." in group else f"{kind}/{name}")


def name_of(thing: Identity | OwnerReference) -> str:
    return spelled(thing.api_version, thing.kind, thing.name)


def bold_name(thing: Identity | OwnerReference) -> str:
    kind, _, name = name_of(thing).partition("/")
    return f"{kind}/{styled(name, bold=True)}"


def where(thing: Identity) -> str:
    return styled(printable(f" in {thing.namespace}"), dim=True) if thing.namespace else ""


def kubectl_name(api_version: str, kind: str, name: str) -> str:
    """As `kubectl get -o name` prints it."""
    return printable(f"{kind.lower()}.{group_of(api_version)}".rstrip(".") + f"/{name}")


def kubectl_names(things: Iterable[Identity]) -> Iterator[str]:
    """Each object once."""
    distinct = dict.fromkeys((e.namespace, e.api_version, e.kind, e.name) for e in things)
    return (kubectl_name(*each[1:]) for each in distinct)


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], hide: Sequence[str] = ()
) -> list[str]:
    """The header and then a line for each row, without the columns in `hide`. None shows as -."""
    shown = [index for index, title in enumerate(header) if title not in hide]
    cells = [
        ["-" if row[index] is None else printable(str(row[index])) for index in shown]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    titles, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    return [styled(titles, bold=True), *lines] if lines else []


def gaps(document: List[Any]) -> Iterator[str]:
    """What keeps a list from being the whole truth."""
    kinds = defaultdict(list)
    for each in document.unchecked:
        if each.reason == "unreadable":
            yield caution(f"Not checked (unreadable): {printable(each.message)}")
        else:
            kinds[each.reason].append(each.api_version if each.kind == "*" else each.kind)
    for reason, names in kinds.items():
        listed, rest = printable(", ".join(names[:_MOST_KINDS_NAMED])), names[_MOST_KINDS_NAMED:]
        more = f" and {len(rest)} more (see -o yaml)" if rest else ""
        yield caution(f"Not checked ({reason.replace('_', ' ')}): {listed}{more}.")
    if document.stale:
        yield caution(STALE)


def caution(text: str) -> str:
    return styled(wrapped(text), "yellow")
