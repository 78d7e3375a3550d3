"""Long loops that share the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

T = TypeVar("T")

_TURN = 0.002


class Pace:
    """Lets other tasks run every two milliseconds, so that no request waits behind a scan."""

    def __init__(self) -> None:
        self._turn_ends = time.perf_counter() + _TURN

    async def over(self, items: Iterable[T]) -> AsyncIterator[T]:
        """Iterate. Other tasks run in between, so never pass a live view of the cache."""
        for item in items:
            yield item
            if time.perf_counter() > self._turn_ends:
                await asyncio.sleep(0)
                self._turn_ends = time.perf_counter() + _TURN
