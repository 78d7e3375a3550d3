"""Two ways to spare the API server: a rate limit, and sharing a call among those who need it."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_RESERVED_SHARE = 0.25
_LONGEST_WAIT = 2


class Budget:
    """A token bucket whose last quarter is kept for calls that a caller cannot make up."""

    def __init__(
        self, rate: float, burst: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._rate = rate
        self._burst = burst
        self._clock = clock
        self._tokens = float(burst)
        self._counted_at = clock()

    def take_spare(self) -> bool:
        """Take a token if there are plenty."""
        if self._refill() - 1 < int(self._burst * _RESERVED_SHARE):
            return False
        self._tokens -= 1
        return True

    async def take(self) -> bool:
        """Take any token, waiting a little for it if need be."""
        wait = (1 - self._refill()) / self._rate
        if wait > _LONGEST_WAIT:
            return False
        self._tokens -= 1
        if wait > 0:
            await asyncio.sleep(wait)
        return True

    def _refill(self) -> float:
        now = self._clock()
        self._tokens = min(self._burst, self._tokens + (now - self._counted_at) * self._rate)
        self._counted_at = now
        return self._tokens


class Coalescer(Generic[K, V]):
    """One call per key at a time. It goes on even if the one who started it hangs up."""

    def __init__(self) -> None:
        self._calls: dict[K, asyncio.Task[V]] = {}

    async def run(self, key: K, call: Callable[[], Coroutine[Any, Any, V]]) -> V:
        if key not in self._calls:
            task = self._calls[key] = asyncio.create_task(call())
            task.add_done_callback(lambda _: self._finish(key))
        return await asyncio.shield(self._calls[key])

    def _finish(self, key: K) -> None:
        task = self._calls.pop(key)
        if not task.cancelled():
            task.exception()  # Seen, even if every waiter has gone.
