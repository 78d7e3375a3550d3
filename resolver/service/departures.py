"""What is remembered of pods and owners that are going or gone."""

from collections.abc import Callable

from cachetools import TTLCache

from resolver.cache.store import Store
from resolver.graph.kinds import POD
from resolver.graph.records import Record
from resolver.service.deleted_pods import DeletedPods, Lineage

_MOST_CASCADES = 20_000
_CASCADE_GRACE = 5
"""Seconds for which a cascading delete may stand still before its leftovers are findings."""


class Departures:
    """Notes a pod's owners just before it or one of them goes, so that its answer can be repeated.

    Only owners that the pod really had are noted. One that was gone before the pod came is not,
    so a pod with a bad reference keeps its problem.
    """

    def __init__(
        self, store: Store, trace: Callable[[Record, Lineage | None], Lineage], keep_deleted: float
    ) -> None:
        """`trace` gives a pod's present owners, filling gaps from those noted earlier."""
        self._store = store
        self._trace = trace
        self._lineages: dict[str, Lineage] = {}
        """By the uid of a pod that is in the store, so no larger than it."""
        self.deleted = DeletedPods(keep_deleted)
        self._cascading: TTLCache[str, bool] = TTLCache(_MOST_CASCADES, _CASCADE_GRACE)

    def lineage(self, pod: Record, *, through_cascade: bool = False) -> Lineage | None:
        """The owners to show for a terminating pod, or also for one that a cascade will reach."""
        noted = self._lineages.get(pod.uid)
        if noted is None or pod.terminating:
            return noted
        is_doomed = through_cascade and any(uid in self._cascading for uid in noted.owners)
        return noted if is_doomed and noted.references == pod.owners else None

    def is_cascading(self, record: Record) -> bool:
        """Whether an owner of this object was just deleted, or is still losing its dependents."""
        return any(reference.uid in self._cascading for reference in record.owners)

    def on_change(self, old: Record | None, new: Record | None) -> None:
        if old is None:
            return
        for reference in old.owners:
            if reference.uid in self._cascading:
                self._cascading[reference.uid] = True
        if new is None:
            dependents = self._store.referring_to(old.uid)
            # A controller can make one more dependent before it hears of its own deletion.
            if dependents or old.kind != POD.kind:
                self._cascading[old.uid] = True
                self._note_pods_below(dependents)
        if old.kind != POD.kind:
            return
        if new is None:
            self.deleted.add(old, self._last_lineage(old))
            self._lineages.pop(old.uid, None)
        elif new.terminating:
            self._lineages[old.uid] = self._last_lineage(old)

    def _last_lineage(self, pod: Record) -> Lineage:
        noted = self._lineages.get(pod.uid)
        return noted if noted and pod.terminating else self._trace(pod, noted)

    def _note_pods_below(self, pending: list[Record]) -> None:
        seen = set()
        by_family: dict[object, Lineage] = {}
        while pending:
            record = pending.pop()
            if record.uid in seen:
                continue
            seen.add(record.uid)
            pending += self._store.referring_to(record.uid)
            if record.kind == POD.kind:
                # Siblings have one lineage: a DaemonSet's thousands are traced once.
                noted = self._lineages.get(record.uid)
                family = (record.namespace, record.owners, record.terminating, id(noted))
                if family not in by_family:
                    by_family[family] = self._last_lineage(record)
                self._lineages[record.uid] = by_family[family]
