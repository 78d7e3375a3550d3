"""What `resolve` prints."""

from collections.abc import Iterator, Sequence

from resolver.cli.failure import printable
from resolver.cli.render.parts import (
    STALE,
    bold_name,
    caution,
    kubectl_names,
    name_of,
    table,
    where,
)
from resolver.cli.terminal import note, styled, wrapped
from resolver.model import Answer, Link, Subject

_STATUS = {
    "resolved": ("green", ""),
    "unowned": ("cyan", "It has no controller."),
    "static": ("cyan", "A node runs it directly; no workload controls it."),
    "broken": ("red", ""),
    "incomplete": ("yellow", ""),
}


def chain(answer: Answer) -> Iterator[str]:
    """From the top down, as a tree that ends in the asked object."""
    nodes: list[Link | Subject] = [*reversed(answer.chain), answer.object]
    labels = [_label(node, answer) for node in nodes]
    if answer.problem and answer.status == "broken":
        mark = styled(f"  ✗ {answer.problem.reason}", "red", bold=True)
        labels.insert(0, bold_name(answer.problem.reference) + mark)
    for depth, label in enumerate(labels):
        yield ("   " * (depth - 1) + "└─ " if depth else "") + label
    yield ""
    colour, _ = _STATUS[answer.status]
    yield wrapped(f"{styled(answer.status, colour, bold=True)}: {meaning(answer)}")
    if answer.stale:
        yield caution(STALE)


def answer_table(answers: Sequence[Answer], *, wide: bool) -> Iterator[str]:
    header = ("NAMESPACE", "NAME", "STATUS", "CONTROLLER", "ROOT", "SCALE-PATH", "CHAIN")
    rows = (
        (
            each.object.namespace,
            name_of(each.object),
            f"{each.status} ({each.problem.reason})" if each.problem else each.status,
            each.controller and name_of(each.controller) + " (provisional)" * each.provisional,
            each.root and name_of(each.root),
            each.scale_path,
            " > ".join(map(name_of, reversed(each.chain))) or None,
        )
        for each in answers
    )
    yield from table(header, rows, hide=() if wide else ("SCALE-PATH", "CHAIN"))
    if any(each.stale for each in answers):
        note(caution(STALE))


def controller_names(answers: Sequence[Answer]) -> Iterator[str]:
    """These lines may be piped into kubectl, so a controller that is only a guess is left out."""
    yield from kubectl_names(a.controller for a in answers if a.controller and not a.provisional)
    for each in answers:
        if each.provisional or not each.controller:
            note(f"No name for {name_of(each.object)}. {meaning(each)}")


def meaning(answer: Answer) -> str:
    if answer.problem:
        return printable(answer.problem.message)
    if answer.controller and answer.controller.uid == answer.object.uid:
        return "It is the topmost controller itself."
    if answer.controller:
        return f"Its controller is {name_of(answer.controller)}."
    if answer.status == "resolved":
        return "No owner is well known or scalable, so an autoscaler has nothing to target."
    return _STATUS[answer.status][1]


def _label(node: Link | Subject, answer: Answer) -> str:
    label = bold_name(node)
    if node is answer.object:
        label += where(node)
    marks = {
        "controller": answer.controller and answer.controller.uid == node.uid,
        "root": answer.root and answer.root.uid == node.uid,
        "non-controller owner": isinstance(node, Link) and node.via == "owner",
        "not read": isinstance(node, Link) and not node.verified,
        "terminating": node is answer.object and answer.terminating,
        "deleted": node is answer.object and answer.deleted,
    }
    if shown := ", ".join(mark for mark, applies in marks.items() if applies):
        is_controller = bool(marks["controller"])
        label += styled(f"  ← {shown}", "green" if is_controller else "cyan", bold=is_controller)
    in_chain = {link.uid for link in answer.chain}
    if others := [name_of(each) for each in node.other_owners if each.uid not in in_chain]:
        label += styled(f"  (also owned by {', '.join(others)})", dim=True)
    return label
