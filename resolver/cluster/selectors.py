"""Pod selectors, read when they are asked for and cached by uid."""

import random
from functools import partial

from cachetools import TLRUCache

from resolver.cluster.fair_queue import Flow
from resolver.cluster.live_reads import THROTTLED, LiveReads
from resolver.cluster.tasks import SingleFlight, Tasks
from resolver.graph.walk import Vertex
from resolver.kube.errors import ApiError, ObjectNotFound, Throttled, Unreachable
from resolver.kube.source import Source

_MOST_SELECTORS = 50_000
_SELECTOR_LASTS = 300
_FAILURE_LASTS = 3


def _expiry(_uid: str, outcome: str | ApiError, now: float) -> float:
    # A missing selector is often one that the operator is just about to write.
    lasts = _SELECTOR_LASTS if outcome and isinstance(outcome, str) else _FAILURE_LASTS
    # Jittered, or all that an autoscaler asked for at its start would expire together.
    return now + lasts * random.uniform(1, 2)


class Selectors:
    def __init__(self, source: Source, reads: LiveReads, tasks: Tasks) -> None:
        self._source = source
        self._reads = reads
        self._by_uid: TLRUCache[str, str | ApiError] = TLRUCache(_MOST_SELECTORS, _expiry)
        self._flights: SingleFlight[str, str | ApiError] = SingleFlight(tasks)

    async def of(self, link: Vertex, flow: Flow) -> str | ApiError:
        """ObjectNotFound if the object is gone, even when a successor has its name."""
        uid = link.record.uid
        outcome = self._by_uid.get(uid)
        if outcome is None:
            outcome = await self._flights.run(uid, partial(self._read, link, flow))
        return outcome

    async def _read(self, link: Vertex, flow: Flow) -> str | ApiError:
        if not await self._reads.spend(flow, guess=False):
            return Throttled(THROTTLED.detail)
        record = link.record
        outcome: str | ApiError
        try:
            selector = await self._source.selector(link.resource, record.namespace, record.name)
            is_same = selector.uid in ("", record.uid)
            outcome = selector.text if is_same else ObjectNotFound("it has been re-created")
        except ApiError as error:
            outcome = error.with_traceback(None)
        self._reads.count(outcome)
        if not isinstance(outcome, Unreachable):
            self._by_uid[record.uid] = outcome
        return outcome
