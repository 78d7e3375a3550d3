"""All the tables, and who is told when they change."""

from collections.abc import Callable, Iterator

from resolver.cache.pacing import Pace
from resolver.cache.table import Table, overlaps
from resolver.graph.kinds import GroupKind
from resolver.graph.records import Record

Observer = Callable[[Record | None, Record | None], None]
"""Called with (old, new) before a change, while the store still shows the old state.

Both have the same uid: a name that comes back with another uid is a removal and an addition.
"""


class Store:
    """Holds only whole lists: a table appears once its first list has ended."""

    def __init__(self) -> None:
        self._tables: dict[GroupKind, dict[str, Table]] = {}
        self.observers: list[Observer] = []

    def table(self, kind: GroupKind, namespace: str) -> Table | None:
        """The table that would hold such an object."""
        scopes = self._tables.get(kind)
        return (scopes.get("") or scopes.get(namespace)) if scopes else None

    def tables(self, kind: GroupKind | None = None) -> list[Table]:
        if kind:
            return list(self._tables.get(kind, {}).values())
        return [table for scopes in self._tables.values() for table in scopes.values()]

    def is_stale(self, namespace: str = "") -> bool:
        return any(table.stale for table in self.tables() if overlaps(table.scope, namespace))

    def by_uid(self, uid: str) -> Record | None:
        for table in self.tables():
            if record := table.by_uid(uid):
                return record
        return None

    def referring_to(self, uid: str) -> list[Record]:
        return [record for table in self.tables() for record in table.referring_to(uid)]

    def put(self, table: Table, record: Record) -> None:
        old = table.get(record.namespace, record.name)
        if old == record:
            return  # Most updates are to status.
        if old and old.uid != record.uid:
            self.remove(table, old)
            old = None
        self._announce(old, record)
        table.put(record)

    def remove(self, table: Table, record: Record) -> None:
        if old := table.by_uid(record.uid):
            self._announce(old, None)
            table.remove(old)

    async def swap(self, table: Table) -> None:
        """Put a finished list in place, after announcing what a watch would have delivered."""
        if previous := self._tables.get(table.kind, {}).get(table.scope):
            async for old, new in Pace().over(_pairs(previous, table)):
                if old is not new:
                    self._announce(old, new)
        self._tables.setdefault(table.kind, {})[table.scope] = table

    async def drop(self, kind: GroupKind, scope: str) -> None:
        await self.swap(Table(kind, scope))
        del self._tables[kind][scope]

    def _announce(self, old: Record | None, new: Record | None) -> None:
        for observer in self.observers:
            observer(old, new)


def _pairs(before: Table, after: Table) -> Iterator[tuple[Record | None, Record | None]]:
    for old in before.records():
        yield old, after.by_uid(old.uid)
    for new in after.records():
        yield (new if before.by_uid(new.uid) else None), new
