"""What `tree` prints."""

from collections import defaultdict
from collections.abc import Iterator

from resolver.cli.render.parts import bold_name, counted, gaps, where
from resolver.cli.terminal import styled
from resolver.model import DependentList

_FATES = {
    "delete": ("would be deleted", "red"),
    "drop_reference": ("survives: it has another owner", "green"),
    "keep": ("survives", "green"),
    "unknown": ("unknown: one of its owners could not be read", "yellow"),
}


def dependents(preview: DependentList) -> Iterator[str]:
    children = defaultdict(list)
    for each in preview.items:
        children[each.owner.uid].append(each)
    yield bold_name(preview.object) + where(preview.object)
    pending = [(each, "") for each in reversed(children[preview.object.uid])]
    while pending:
        dependent, indent = pending.pop()
        is_last = dependent is children[dependent.owner.uid][-1]
        line = indent + ("└─ " if is_last else "├─ ") + bold_name(dependent.object)
        if dependent.object.namespace != dependent.owner.namespace:
            line += where(dependent.object)
        yield f"{line}  {styled(*_FATES[dependent.gc])}"
        indent += "   " if is_last else "│  "
        pending += [(each, indent) for each in reversed(children[dependent.object.uid])]

    yield ""
    if preview.items:
        deleted = sum(each.gc == "delete" for each in preview.items)
        every = counted(len(preview.items), "dependent")
        yield f"Deleting it would take along {deleted:,} of {every}."
    else:
        yield "Nothing hangs below it."
    yield from gaps(preview)
