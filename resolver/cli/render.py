"""The public documents as lines for a person. Every name passes through `printable`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.text import Text

from resolver.cli.failure import printable
from resolver.graph.kinds import group_of
from resolver.model import (
    Answer,
    Dependent,
    Finding,
    Identity,
    Link,
    OwnerReference,
    Subject,
    Unchecked,
)

_STATUS = {
    "resolved": ("green", ""),
    "unowned": ("cyan", "It has no controller."),
    "static": ("cyan", "A node runs it directly; no workload controls it."),
    "broken": ("red", ""),
    "incomplete": ("yellow", ""),
}
_SEVERITY = {"error": "red", "warning": "yellow", "info": "cyan"}
_FATES = {
    "delete": ("would be deleted", "red"),
    "drop_reference": ("survives: it has another owner", "green"),
    "keep": ("survives", "green"),
    "unknown": ("unknown: one of its owners could not be read", "yellow"),
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def answer(document: Answer) -> list[Text]:
    """The chain from the top down, as a tree that ends in the asked object."""
    nodes: list[Link | Subject] = [*reversed(document.chain), document.object]
    labels = [_chain_label(node, document) for node in nodes]
    if document.problem and document.status == "broken":
        mark = Text(f"  ✗ {document.problem.reason}", "bold red")
        labels.insert(0, _name(document.problem.reference) + mark)
    lines = [
        Text("   " * (depth - 1) + "└─ " if depth else "") + label
        for depth, label in enumerate(labels)
    ]

    colour, meaning = _STATUS[document.status]
    if document.problem:
        meaning = document.problem.message
    elif document.controller:
        meaning = f"Its controller is {_name(document.controller).plain}."
        if document.controller.uid == document.object.uid:
            meaning = "It is the topmost controller itself."
    elif document.status == "resolved":
        meaning = "No owner is well known or scalable, so an autoscaler has nothing to target."
    summary = Text.assemble((document.status, f"bold {colour}"), ": ", printable(meaning))
    return [*lines, Text(), summary]


def tree(
    top: Identity, dependents: Sequence[Dependent], unchecked: Sequence[Unchecked]
) -> list[Text]:
    children = defaultdict(list)
    for each in dependents:
        children[each.owner.uid].append(each)
    lines = [_name(top) + _where(top)]
    pending = [(each, "") for each in reversed(children[top.uid])]
    while pending:
        dependent, indent = pending.pop()
        is_last = dependent is children[dependent.owner.uid][-1]
        fate, colour = _FATES[dependent.gc]
        line = Text(indent + ("└─ " if is_last else "├─ ")) + _name(dependent.object)
        if dependent.object.namespace != dependent.owner.namespace:
            line += _where(dependent.object)
        lines.append(line + Text(f"  {fate}", colour))
        indent += "   " if is_last else "│  "
        pending += [(each, indent) for each in reversed(children[dependent.object.uid])]

    deleted = sum(each.gc == "delete" for each in dependents)
    summary = (
        f"Deleting it would take along {deleted:,} of {counted(len(dependents), 'dependent')}."
    )
    return [
        *lines,
        Text(),
        Text(summary if dependents else "Nothing hangs below it."),
        *_gaps(unchecked),
    ]


def findings(items: Sequence[Finding], unchecked: Sequence[Unchecked], scope: str) -> list[Text]:
    header = ("SEVERITY", "NAMESPACE", "OBJECT", "REASON", "GC")
    rows = [
        (f.severity, printable(f.object.namespace or "-"), _name(f.object).plain, f.reason, f.gc)
        for f in items
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def aligned(row: Sequence[str]) -> str:
        return "  ".join(map(str.ljust, row, widths)).rstrip()

    lines = [Text(aligned(header), "bold")] if items else []
    for finding, row in zip(items, rows, strict=True):
        line = Text(aligned(row))
        line.stylize(f"bold {_SEVERITY[finding.severity]}", 0, len(finding.severity))
        lines += [line, Text(f"  {printable(finding.message)}", "dim"), Text()]
    counts: Counter[str] = Counter(finding.severity for finding in items)
    tally = ", ".join(f"{counts[each]} {each}" for each in _SEVERITY if counts[each])
    outcome = f"{counted(len(items), 'finding')} ({tally})" if items else "no findings"
    return [*lines, Text(f"Checked {printable(scope)}: {outcome}."), *_gaps(unchecked)]


def _chain_label(node: Link | Subject, document: Answer) -> Text:
    label = _name(node)
    if node is document.object:
        label += _where(node)
    marks = {
        "controller": document.controller and document.controller.uid == node.uid,
        "root": document.root and document.root.uid == node.uid,
        "non-controller owner": isinstance(node, Link) and node.via == "owner",
        "not read": isinstance(node, Link) and not node.verified,
        "terminating": node is document.object and document.terminating,
    }
    if shown := [mark for mark, applies in marks.items() if applies]:
        label.append(f"  ← {', '.join(shown)}", "bold green" if marks["controller"] else "cyan")
    in_chain = {link.uid for link in document.chain}
    if others := [_name(each).plain for each in node.other_owners if each.uid not in in_chain]:
        label.append(f"  (also owned by {', '.join(others)})", "dim")
    return label


def _gaps(unchecked: Sequence[Unchecked]) -> list[Text]:
    kinds = defaultdict(list)
    lines = []
    for each in unchecked:
        if each.reason == "unreadable":
            lines.append(Text(f"Not checked (unreadable): {printable(each.message)}", "yellow"))
        else:
            kinds[each.reason].append(each.api_version if each.kind == "*" else each.kind)
    for reason, names in kinds.items():
        more = f" and {len(names) - 6} more (see -o yaml)" if len(names) > 6 else ""
        listed = printable(", ".join(names[:6]))
        lines.append(Text(f"Not checked ({reason.replace('_', ' ')}): {listed}{more}.", "yellow"))
    return lines


def _name(thing: Identity | OwnerReference) -> Text:
    """As kubectl takes it. The group is shown for custom kinds, whose names can clash."""
    group = group_of(thing.api_version)
    kind = f"{thing.kind}.{group}" if "." in group else thing.kind
    return Text.assemble(printable(f"{kind}/"), (printable(thing.name), "bold"))


def _where(thing: Identity) -> Text:
    return Text(printable(f" in {thing.namespace}") if thing.namespace else "", "dim")
