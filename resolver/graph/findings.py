"""What is wrong with one object's references."""

from typing import Literal

from msgspec import Struct

from resolver.graph.collector import Collector, Fate
from resolver.graph.judgement import Fault, FaultReason, Owner, Unread, judge
from resolver.graph.records import Record, Reference
from resolver.graph.view import Unknown, View
from resolver.graph.walk import MAX_DEPTH, Vertex, walk

Reason = Literal[FaultReason, "controller_conflict", "unserved_version", "unowned"]
Severity = Literal["error", "warning", "info"]


def severity_of(reason: Reason) -> Severity:
    if reason == "unowned":
        return "info"
    return "warning" if reason == "unserved_version" else "error"


class Flaw(Struct, frozen=True):
    subject: Vertex
    reference: Reference | None
    reason: Reason
    gc: Fate
    other: Record | Reference | None = None
    """Who really has the uid or the name, or the controller that is in the way."""


class Inspection(Struct):
    findings: list[Flaw] = []
    unread: list[tuple[Reference, Unknown]] = []


def inspect(view: View, subject: Vertex, *, expect_owner: bool = False) -> Inspection:
    """Judge every reference of a stored object."""
    inspection = _inspect(view, subject, subject.record.owners)
    if expect_owner and not subject.record.owners:
        inspection.findings.append(Flaw(subject, None, "unowned", "keep"))
    return inspection


def inspect_change(
    view: View, wanted: Vertex, stored: Record | None, *, expect_owner: bool = False
) -> Inspection:
    """Judge the references of a manifest, as they would be once applied over `stored`.

    Applying merges ownerReferences by uid, so the stored ones stay beside the manifest's.
    """
    record = wanted.record
    uids = {reference.uid for reference in record.owners}
    kept = tuple(each for each in stored.owners if each.uid not in uids) if stored else ()
    uid = stored.uid if stored else record.uid
    applied = Record(record.kind, record.namespace, record.name, uid, kept + record.owners)
    subject = Vertex(wanted.resource, applied)
    if not applied.owners:
        return inspect(view, subject, expect_owner=expect_owner)

    inspection = _inspect(view, subject, record.owners)
    controllers = [each for each in applied.owners if each.controller]
    inspection.findings += [
        Flaw(subject, each, "controller_conflict", "keep", controllers[0])
        for each in controllers[1:]
    ]
    return inspection


def _inspect(view: View, subject: Vertex, references: tuple[Reference, ...]) -> Inspection:
    inspection = Inspection()
    for reference in references:
        verdict = judge(view, subject.record, reference)
        reason: Reason | None
        if isinstance(verdict, Unread):
            inspection.unread.append((reference, verdict.cause))
            continue
        if isinstance(verdict, Fault):
            reason, other = verdict.reason, verdict.other
        else:
            reason, other = _flaw(view, subject, reference, verdict), None
        if reason:
            fate = Collector(view).fate(subject.record)
            inspection.findings.append(Flaw(subject, reference, reason, fate, other))
    return inspection


def _flaw(view: View, subject: Vertex, reference: Reference, owner: Owner) -> Reason | None:
    """What can still be wrong with a reference whose owner exists."""
    generation = [owner.record]
    seen = {owner.record.uid}
    for _ in range(MAX_DEPTH):
        generation = _unseen_owners(view, generation, seen)
        if not generation:
            break
    if subject.record.uid in seen:
        return "cycle"
    if generation and reference.controller:
        problem = walk(view, subject).problem
        if problem and problem.cause.reason == "too_deep":
            return "too_deep"
    return "unserved_version" if view.serves(owner.resource, reference) is False else None


def _unseen_owners(view: View, children: list[Record], seen: set[str]) -> list[Record]:
    owners = []
    for child in children:
        for reference in child.owners:
            verdict = judge(view, child, reference)
            if isinstance(verdict, Owner) and reference.uid not in seen:
                seen.add(reference.uid)
                owners.append(verdict.record)
    return owners
