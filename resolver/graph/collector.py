"""What Kubernetes' garbage collector will do to an object."""

from typing import Literal

from resolver.graph.judgement import Fault, Owner, Verdict, judge
from resolver.graph.records import Record, Reference, is_addressable
from resolver.graph.view import Unknown, View
from resolver.model.terms import Fate

_Standing = Literal["living", "gone", "unread", "stalls", "may_stall", "erratic"]
"""How one reference looks to the collector. One that it fails on stalls it for the whole object."""

# Far above any real chain, and far below Python's recursion limit.
_MAX_ANCESTORS = 128


class Collector:
    """Predicts where the collector comes to rest, so an owner that it deletes counts as gone.

    `deleting` is the uid of an object to suppose deleted, with background propagation.
    Predictions are remembered: make a new Collector once the view has changed.
    """

    def __init__(self, view: View, deleting: str | None = None) -> None:
        self._view = view
        self._fates: dict[str, Fate] = {deleting: "delete"} if deleting else {}

    def fate(self, record: Record, depth: int = 0) -> Fate:
        if known := self._fates.get(record.uid):
            return known
        if depth > _MAX_ANCESTORS:
            return "unknown"
        # Meeting this object again on the way up means a cycle, whose members keep each other.
        self._fates[record.uid] = "keep"
        standings = {self._standing(record, each, depth) for each in record.owners}
        fate = self._fates[record.uid] = _decide(standings)
        return fate

    def _standing(self, child: Record, reference: Reference, depth: int) -> _Standing:
        verdict = judge(self._view, child, reference)
        if isinstance(verdict, Fault) and verdict.reason in ("unknown_kind", "namespaced_owner"):
            return "stalls"
        resource = self._view.resource(reference)
        if resource is None or isinstance(resource, Unknown):
            return "may_stall"
        served = self._view.serves(resource, reference)
        if served is not True:
            return "may_stall" if isinstance(served, Unknown) else "stalls"
        # The collector puts such a name into a URL as it is: "a/b" is a 404, "a%b" an error.
        return self._presence(verdict, depth) if is_addressable(reference.name) else "erratic"

    def _presence(self, verdict: Verdict, depth: int) -> _Standing:
        if not isinstance(verdict, Owner):
            return "gone" if isinstance(verdict, Fault) else "unread"
        fate = self.fate(verdict.record, depth + 1)
        if fate == "unknown":
            return "unread"
        return "gone" if fate == "delete" else "living"


def _decide(standings: set[_Standing]) -> Fate:
    if "stalls" in standings or standings <= {"living"}:
        return "keep"
    if "erratic" in standings:
        return "unknown"
    if "gone" not in standings:
        # Whether an owner of unknown standing is there matters only if nothing else holds on.
        return "keep" if "living" in standings else "unknown"
    if "may_stall" in standings:
        return "unknown"
    if "living" in standings:
        return "drop_reference"
    return "unknown" if "unread" in standings else "delete"
