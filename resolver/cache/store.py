"""All the indexers, and who is told when they change."""

from collections.abc import Callable, Iterator

from resolver.cache.indexer import Indexer, overlaps
from resolver.cache.pacing import Pace
from resolver.graph.kinds import GroupKind
from resolver.graph.records import Record

Observer = Callable[[Record | None, Record | None], None]
"""Called with (old, new) before a change, while the store still shows the old state.

Both have the same uid: a name that comes back with another uid is a removal and an addition.
"""


class Store:
    """Holds only whole lists: an indexer appears once its first list has ended."""

    def __init__(self) -> None:
        self._indexers: dict[GroupKind, dict[str, Indexer]] = {}
        self.observers: list[Observer] = []

    def indexer(self, kind: GroupKind, namespace: str) -> Indexer | None:
        """The indexer that would hold such an object."""
        scopes = self._indexers.get(kind)
        return (scopes.get("") or scopes.get(namespace)) if scopes else None

    def indexers(self, kind: GroupKind | None = None) -> list[Indexer]:
        if kind:
            return list(self._indexers.get(kind, {}).values())
        return [indexer for scopes in self._indexers.values() for indexer in scopes.values()]

    def is_stale(self, namespace: str = "") -> bool:
        return any(
            indexer.stale for indexer in self.indexers() if overlaps(indexer.scope, namespace)
        )

    def by_uid(self, uid: str) -> Record | None:
        for indexer in self.indexers():
            if record := indexer.by_uid(uid):
                return record
        return None

    def referring_to(self, uid: str) -> list[Record]:
        return [record for indexer in self.indexers() for record in indexer.referring_to(uid)]

    def put(self, indexer: Indexer, record: Record) -> None:
        old = indexer.get(record.namespace, record.name)
        if old == record:
            return  # Most updates are to status.
        if old and old.uid != record.uid:
            self.remove(indexer, old)
            old = None
        self._announce(old, record)
        indexer.put(record)

    def remove(self, indexer: Indexer, record: Record) -> None:
        if old := indexer.by_uid(record.uid):
            self._announce(old, None)
            indexer.remove(old)

    async def swap(self, indexer: Indexer) -> None:
        """Put a finished list in place, after announcing what a watch would have delivered."""
        if previous := self._indexers.get(indexer.kind, {}).get(indexer.scope):
            async for old, new in Pace().over(_pairs(previous, indexer)):
                if old is not new:
                    self._announce(old, new)
        self._indexers.setdefault(indexer.kind, {})[indexer.scope] = indexer

    async def drop(self, kind: GroupKind, scope: str) -> None:
        await self.swap(Indexer(kind, scope))
        del self._indexers[kind][scope]

    def _announce(self, old: Record | None, new: Record | None) -> None:
        for observer in self.observers:
            observer(old, new)


def _pairs(before: Indexer, after: Indexer) -> Iterator[tuple[Record | None, Record | None]]:
    for old in before.records():
        yield old, after.by_uid(old.uid)
    for new in after.records():
        yield (new if before.by_uid(new.uid) else None), new
