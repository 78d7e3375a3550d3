"""Sibling pods have the same answer but for `object`, so the rest is encoded once for them all."""

from msgspec import Struct

from resolver.cache.directory import Directory
from resolver.cache.store import Store
from resolver.graph.kinds import POD, Catalog
from resolver.graph.records import Record, Reference
from resolver.graph.walk import Walk

# An entry is about a kilobyte. This keeps their share of memory the same in any size of cluster.
_PODS_PER_ENTRY = 4
_FEWEST_ENTRIES = 4000


def is_ordinary(pod: Record) -> bool:
    """Whether it can have its siblings' answer. A terminating or a mirror pod has its own."""
    return not pod.terminating and pod.mirror_uid is None


class _Family(Struct, frozen=True, gc=False):
    encoded: bytes
    catalog: Catalog
    chain: tuple[Record, ...]


class Families:
    """Nothing is ever invalidated. An entry counts only while the store has its very records."""

    def __init__(self, store: Store, directory: Directory) -> None:
        self._store = store
        self._directory = directory
        self._by_references: dict[tuple[Reference, ...], _Family] = {}

    def recall(self, pod: Record) -> bytes | None:
        family = self._by_references.get(pod.owners)
        if family is None or family.catalog is not self._directory.catalog:
            return None
        for owner in family.chain:
            table = self._store.table(owner.kind, owner.namespace)
            if not table or table.stale or table.by_uid(owner.uid) is not owner:
                return None
            if owner.namespace != pod.namespace:
                return None  # Not a sibling, or above its namespace, where rights differ.
        return family.encoded

    def note(self, walked: Walk, encoded: bytes) -> None:
        pods = sum([table.size for table in self._store.tables(POD.kind)])
        if len(self._by_references) >= max(_FEWEST_ENTRIES, pods // _PODS_PER_ENTRY):
            self._by_references.clear()
        chain = tuple([link.record for link in walked.chain])
        family = _Family(encoded, self._directory.catalog, chain)
        self._by_references[walked.subject.record.owners] = family
