"""The objects of one list and watch, with their indexes."""

from collections.abc import Collection, Iterator

from msgspec import structs

from resolver.graph.kinds import GroupKind
from resolver.graph.records import Record

_NO_RECORDS: dict[str, Record] = {}


def overlaps(scope: str, namespace: str) -> bool:
    """Whether a list's scope and a namespace have objects in common. Empty is every namespace."""
    return not namespace or scope in ("", namespace)


class Indexer:
    """One kind, in one namespace or (`scope` empty) in all.

    Each indexer has its own indexes, so a relist can be built aside and swapped in at once.
    """

    def __init__(self, kind: GroupKind, scope: str) -> None:
        self.kind = kind
        self.scope = scope
        self.stale = False
        """The watch is down; this is the last known state."""
        self.owner_kinds: set[GroupKind] = set()
        """Kinds that references have named, until the informer collects them."""
        self._by_name: dict[str, dict[str, Record]] = {}
        self._by_uid: dict[str, Record] = {}
        self._by_mirror_uid: dict[str, Record] = {}
        self._by_owner: dict[str, dict[str, Record]] = {}

    @property
    def size(self) -> int:
        return len(self._by_uid)

    def get(self, namespace: str, name: str) -> Record | None:
        return self._by_name.get(namespace, _NO_RECORDS).get(name)

    def named(self, name: str) -> list[Record]:
        """In any namespace."""
        return [records[name] for records in self._by_name.values() if name in records]

    def by_uid(self, uid: str) -> Record | None:
        return self._by_uid.get(uid)

    def by_mirror_uid(self, uid: str) -> Record | None:
        return self._by_mirror_uid.get(uid)

    def referring_to(self, uid: str) -> Collection[Record]:
        return self._by_owner.get(uid, _NO_RECORDS).values()

    def owner_uids(self) -> Collection[str]:
        return self._by_owner.keys()

    def namespaces(self) -> list[str]:
        return list(self._by_name)

    def names(self, namespace: str) -> list[str]:
        return list(self._by_name.get(namespace, _NO_RECORDS))

    def records(self, namespace: str | None = None) -> Iterator[Record]:
        """Safe to read across awaits: it copies one namespace at a time."""
        for each in self.namespaces() if namespace is None else [namespace]:
            yield from list(self._by_name.get(each, _NO_RECORDS).values())

    def put(self, record: Record) -> None:
        if old := self.get(record.namespace, record.name):
            self.remove(old)
        if record.owners:
            record = self._index_owners(record)
        self._by_name.setdefault(record.namespace, {})[record.name] = record
        self._by_uid[record.uid] = record
        if record.mirror_uid:
            self._by_mirror_uid[record.mirror_uid] = record

    def remove(self, record: Record) -> None:
        _discard(self._by_name, record.namespace, record.name)
        self._by_uid.pop(record.uid, None)
        if record.mirror_uid and self._by_mirror_uid.get(record.mirror_uid) is record:
            del self._by_mirror_uid[record.mirror_uid]
        for reference in record.owners:
            _discard(self._by_owner, reference.uid, record.uid)

    def _index_owners(self, record: Record) -> Record:
        """Returns the record to keep: siblings share one tuple of references."""
        siblings = self._by_owner.get(record.owners[0].uid)
        shared = next(reversed(siblings.values())).owners if siblings else ()
        if shared is not record.owners:
            if shared == record.owners:
                record = structs.replace(record, owners=shared)
            else:
                self.owner_kinds.update([reference.kind for reference in record.owners])
        for reference in record.owners:
            self._by_owner.setdefault(reference.uid, {})[record.uid] = record
        return record


def _discard(index: dict[str, dict[str, Record]], group: str, key: str) -> None:
    if members := index.get(group):
        members.pop(key, None)
        if not members:
            del index[group]


class IndexerBuilder:
    """Takes a list. Unchanged records are the old indexer's own, so a relist costs only indexes."""

    def __init__(self, kind: GroupKind, scope: str, previous: Indexer | None = None) -> None:
        self._previous = previous
        self.indexer = Indexer(kind, scope)

    def restart(self) -> None:
        self.indexer = Indexer(self.indexer.kind, self.indexer.scope)

    def add(self, records: list[Record]) -> None:
        previous, put = self._previous, self.indexer.put
        for record in records:
            if previous and (old := previous.by_uid(record.uid)) and old == record:
                put(old)
            elif record.uid:  # Computed views, such as metrics, have none and own nothing.
                put(record)
