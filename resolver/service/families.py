"""Sibling pods have the same answer but for `object`, so the rest is encoded once for them all."""

from msgspec import Struct

from resolver.cache.discovery import CachedDiscovery
from resolver.cache.store import Store
from resolver.graph.kinds import POD, RestMapper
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
    mapper: RestMapper
    chain: tuple[Record, ...]


class Families:
    """Nothing is ever invalidated. An entry counts only while the store has its very records."""

    def __init__(self, store: Store, discovery: CachedDiscovery) -> None:
        self._store = store
        self._discovery = discovery
        self._by_references: dict[tuple[Reference, ...], _Family] = {}

    def recall(self, pod: Record) -> bytes | None:
        family = self._by_references.get(pod.owners)
        if family is None or family.mapper is not self._discovery.mapper:
            return None
        for owner in family.chain:
            indexer = self._store.indexer(owner.kind, owner.namespace)
            if not indexer or indexer.stale or indexer.by_uid(owner.uid) is not owner:
                return None
            if owner.namespace != pod.namespace:
                return None  # Not a sibling, or above its namespace, where rights differ.
        return family.encoded

    def note(self, walked: Walk, encoded: bytes) -> None:
        pods = sum([indexer.size for indexer in self._store.indexers(POD.kind)])
        if len(self._by_references) >= max(_FEWEST_ENTRIES, pods // _PODS_PER_ENTRY):
            self._by_references.clear()
        chain = tuple([link.record for link in walked.chain])
        family = _Family(encoded, self._discovery.mapper, chain)
        self._by_references[walked.subject.record.owners] = family
