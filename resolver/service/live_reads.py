"""Single GETs, for what the watches have not delivered or do not cover."""

import time
from functools import partial

from cachetools import TTLCache
from msgspec import Struct

from resolver.graph.kinds import GroupKind, Resource
from resolver.graph.messages import missing_rule
from resolver.graph.records import Record
from resolver.graph.view import Unknown
from resolver.kube.errors import ApiError, Forbidden, NotInSnapshot, ObjectNotFound
from resolver.kube.source import Source
from resolver.service.throttle import Budget, Coalescer

Outcome = Record | Unknown | None
Key = tuple[GroupKind, str, str]

THROTTLED = Unknown("unavailable", "The limit on live reads is reached; try again shortly.")

SIGHTING_LASTS = 3

_RESULTS = ("found", "absent", "forbidden", "unavailable", "throttled")
_MOST_READS = 20_000
_PROOF_LASTS = 600
_MOST_UIDS = 32
_MISSES_BEFORE_PAUSE = 3


class Read(Struct, frozen=True):
    outcome: Outcome
    uids: tuple[str, ...]
    """The uids that were sought under this name by the time of the read."""
    at: float


class LiveReads:
    """Coalesced, limited and cached. A change from a watch voids what was read of that name.

    That a uid is absent stays true, because uids are not reused; but it is only proven by a read
    made after the uid was seen. That an object is present holds for a few seconds.
    """

    def __init__(self, source: Source, budget: Budget | None) -> None:
        self._source = source
        self._budget = budget
        self._reads: TTLCache[Key, Read] = TTLCache(_MOST_READS, _PROOF_LASTS)
        self._misses: TTLCache[Key, int] = TTLCache(_MOST_READS, 1)
        self._coalescer: Coalescer[tuple[Key, str | None, bool], Outcome] = Coalescer()
        self._under_way: dict[Key, object] = {}
        self.counts: dict[str, int] = dict.fromkeys(_RESULTS, 0)

    def recall(self, key: Key, uid: str | None) -> Read | None:
        """An earlier read that still says whether the object of this name has this uid."""
        read = self._reads.get(key)
        if read is None:
            return None
        outcome = read.outcome
        if isinstance(outcome, Unknown) or (outcome and uid in (None, outcome.uid)):
            return read if time.monotonic() - read.at < SIGHTING_LASTS else None
        return read if uid in read.uids else None

    def has_confirmed(self, record: Record) -> bool:
        """Whether the server has shown a watched object just as its watch has."""
        read = self._reads.get(key_of(record))
        return read is not None and read.outcome == record

    def on_change(self, old: Record | None, new: Record | None) -> None:
        if record := old or new:
            key = key_of(record)
            self._under_way.pop(key, None)
            self._reads.pop(key, None)

    async def read(
        self, resource: Resource, namespace: str, name: str, uid: str | None, *, guess: bool
    ) -> Outcome:
        """`guess` marks a name that a caller supplied. Those get only the spare budget."""
        key = (resource.kind, namespace, name)
        call = partial(self._read, resource, key, uid, guess)
        return await self._coalescer.run((key, uid, guess), call)

    async def spend(self, *, guess: bool) -> bool:
        """Count one read against the limit; False if it must not be made."""
        budget = self._budget
        allowed = budget is None or (budget.take_spare() if guess else await budget.take())
        self.counts["throttled"] += not allowed
        return allowed

    def count(self, outcome: object) -> None:
        if outcome is None or isinstance(outcome, ObjectNotFound):
            self.counts["absent"] += 1
        elif isinstance(outcome, ApiError):
            self.counts["forbidden" if isinstance(outcome, Forbidden) else "unavailable"] += 1
        else:
            self.counts["found"] += 1

    def is_polled(self, key: Key) -> bool:
        """Whether the server has just said several times that there is no such object."""
        return self._misses.get(key, 0) >= _MISSES_BEFORE_PAUSE

    async def _read(self, resource: Resource, key: Key, uid: str | None, guess: bool) -> Outcome:
        if not await self.spend(guess=guess):
            return THROTTLED
        _, namespace, name = key
        earlier = self._reads.get(key)
        ticket = self._under_way[key] = object()
        outcome: Outcome
        try:
            outcome = await self._source.get(resource, namespace, name)
            self.count(outcome)
        except ApiError as error:
            outcome = unknown_from(error, resource, namespace)
            self.count(error)
        finally:
            is_latest = self._under_way.get(key) is ticket
            if is_latest:
                del self._under_way[key]

        if outcome is None and uid is None:
            # Not kept as a proof: the object may be created the very next instant.
            self._misses[key] = self._misses.get(key, 0) + 1
        elif is_latest and not (isinstance(outcome, Unknown) and outcome.reason == "unavailable"):
            uids = (*(earlier.uids if earlier else ()), *([uid] if uid else ()))
            self._reads[key] = Read(outcome, uids[-_MOST_UIDS:], time.monotonic())
        return outcome


def key_of(record: Record) -> Key:
    return record.kind, record.namespace, record.name


def unknown_from(error: ApiError, resource: Resource, namespace: str) -> Unknown:
    if isinstance(error, Forbidden):
        return Unknown("forbidden", missing_rule(resource, namespace, "get list watch"))
    if isinstance(error, NotInSnapshot):
        return Unknown("not_in_snapshot", str(error))
    return Unknown("unavailable", f"Try again later: {error}")
