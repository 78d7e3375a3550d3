"""The value of a gauge, worked out in the background."""

import asyncio
import time
from abc import ABC, abstractmethod

from resolver.cluster.cluster import Cluster
from resolver.cluster.reader import Reader

_SHARE_OF_A_CORE = 0.05
_LONGEST_REST = 15
_FIRST_ROUND = 1
_LATER_ROUNDS = 5
_LONGEST_WAIT = 2
_UNASKED_FOR = 600
_SIGHTING_LASTS = 300


class BackgroundCount(ABC):
    """A service that nobody scrapes pays nothing. Once asked, it goes on until all is confirmed."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._task: asyncio.Task[None] | None = None
        self._asked_at = self._rests_until = 0.0

    @abstractmethod
    async def count(self, reader: Reader) -> None: ...

    async def refresh(self) -> None:
        self._asked_at = time.monotonic()
        is_idle = self._task is None or self._task.done()
        if is_idle and self._cluster.is_ready and self._asked_at >= self._rests_until:
            self._task = self._cluster.tasks.spawn(self._converge())
            await asyncio.wait([self._task], timeout=_LONGEST_WAIT)

    async def _converge(self) -> None:
        timeout = _FIRST_ROUND
        while time.monotonic() < self._asked_at + _UNASKED_FOR:
            began = time.process_time()
            reader = Reader(self._cluster, timeout=timeout, max_age=_SIGHTING_LASTS)
            await self.count(reader)
            if not reader.is_out_of_time:
                rest = (time.process_time() - began) / _SHARE_OF_A_CORE
                self._rests_until = time.monotonic() + min(rest, _LONGEST_REST)
                return
            timeout = _LATER_ROUNDS
