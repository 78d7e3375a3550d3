"""One request's dealings with the API server: what it has learned, and what it still needs."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from resolver.graph.kinds import Resource
from resolver.graph.records import Reference
from resolver.graph.view import Unknown
from resolver.service.errors import Denied
from resolver.service.live_reads import Outcome

if TYPE_CHECKING:
    from resolver.service.cluster import Cluster

T = TypeVar("T")

OUT_OF_TIME = Unknown("unavailable", "There was no time left to read it; try again shortly.")


class Caller(Protocol):
    """Someone with limited rights."""

    async def may(self, verb: str, resource: Resource, namespace: str) -> bool:
        """An empty namespace asks for the cluster-wide right."""


class Inquiry:
    """Lets the pure ownership rules depend on I/O without doing any.

    Under `settle`, a question that the cache cannot answer gets a provisional "unknown" and is
    noted. What was noted is then fetched, and the rule runs again.
    """

    __slots__ = ("_learned", "_patience", "_reads", "_reviews", "caller", "cluster")

    def __init__(
        self, cluster: "Cluster", caller: Caller | None = None, patience: float | None = None
    ) -> None:
        """With no `caller`, everything is allowed."""
        self.cluster = cluster
        self.caller = caller
        self._patience = cluster.settings.patience if patience is None else patience
        self._learned: dict[Hashable, Any] = {}
        self._reads: dict[Hashable, Callable[[], Awaitable[object]]] = {}
        self._reviews: set[tuple[str, Resource, str]] = set()

    async def settle(self, rule: Callable[..., T], *arguments: Any) -> T:
        while True:
            result = rule(*arguments)
            if self._reviews:
                await self.allows(*self._reviews.pop())
            elif self._reads:
                await self._fetch()
            else:
                return result

    def read(
        self, resource: Resource, namespace: str, name: str, uid: str | None, *, guess: bool = False
    ) -> Outcome:
        """The object of this name, from a read late enough to tell whether it has `uid`."""
        reads, key = self.cluster.reads, (resource.kind, namespace, name)
        if earlier := reads.recall(key, uid):
            return earlier.outcome
        fetch = partial(reads.read, resource, namespace, name, uid, guess=guess)
        return self._learn((key, uid), fetch)

    def rediscover(self, reference: Reference) -> Unknown | None:
        """Make the mapper new enough to speak for this reference, or say why it is not."""
        cluster, group = self.cluster, reference.kind.group
        if reference not in cluster.rediscovered or not cluster.discovery.is_fresh(group):
            if failure := self._learn(group, partial(self._refresh, group)):
                return failure
            cluster.rediscovered[reference] = True
        if group in cluster.discovery.mapper.failing:
            return Unknown("unavailable", f"Discovery of its API group, {group}, is failing.")
        return None

    def may(self, verb: str, resource: Resource, namespace: str) -> bool:
        """`allows`, for use under `settle`."""
        if self.caller is None:
            return True
        allowed: bool | None = self._learned.get((verb, resource.kind, namespace))
        if allowed is None:
            self._reviews.add((verb, resource, namespace))
        return bool(allowed)

    async def allows(self, verb: str, resource: Resource, namespace: str) -> bool:
        if self.caller is None:
            return True
        key = (verb, resource.kind, namespace)
        if key not in self._learned:
            self._learned[key] = await self.caller.may(verb, resource, namespace)
        return bool(self._learned[key])

    async def require(self, verb: str, resource: Resource, namespace: str) -> None:
        if self.caller and not await self.allows(verb, resource, namespace):
            where = f"in namespace {namespace}" if namespace else "across the cluster"
            raise Denied(f"you may not {verb} {resource.plural or resource.kind} {where}")

    def _learn(self, key: Hashable, fetch: Callable[[], Awaitable[T]]) -> T | Unknown:
        if key not in self._learned and self._patience > 0:
            self._reads[key] = fetch
        learned: T | Unknown = self._learned.get(key, OUT_OF_TIME)
        return learned

    async def _fetch(self) -> None:
        reads, self._reads = self._reads, {}

        async def learn(key: Hashable) -> None:
            self._learned[key] = await reads[key]()

        began = time.monotonic()
        try:
            async with asyncio.timeout(self._patience):
                await asyncio.gather(*map(learn, reads))
        except TimeoutError:
            self._patience = 0
        self._patience -= time.monotonic() - began

    async def _refresh(self, group: str) -> Unknown | None:
        await self.cluster.discovery.refresh([group])
        error = self.cluster.discovery.error
        return Unknown("unavailable", f"API discovery failed: {error}") if error else None
