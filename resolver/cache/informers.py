"""The set of informers: it watches what ownership needs, and knows when it is ready."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

import structlog
from cachetools import LRUCache

from resolver.cache.discovery import CachedDiscovery
from resolver.cache.informer import Informer
from resolver.cache.outage_log import OutageLog
from resolver.cache.store import Store
from resolver.graph.kinds import NODE, POD, WORKLOADS, GroupKind, Resource
from resolver.kube.api import Api

log = structlog.get_logger()

_ALWAYS = frozenset(resource.kind for resource in (POD, *WORKLOADS))
# Listing Secrets takes a right that hands over their contents. Single reads serve instead.
_NEVER_UNASKED = frozenset({NODE.kind, GroupKind("", "Secret")})
_DISCOVERY_INTERVAL = 4
_READY_DEADLINE = 5
"""Seconds after the pods have synced for which an owner kind that fails delays readiness."""
_READY_DEADLINE_WITHOUT_ERROR = 20
_MOST_NAMED_KINDS = 4096

_Key = tuple[GroupKind, str]


class Informers:
    def __init__(
        self,
        api: Api,
        store: Store,
        discovery: CachedDiscovery,
        *,
        namespaces: Sequence[str],
        spellings: Sequence[str],
        max_kinds: int,
    ) -> None:
        """`spellings` are kinds to watch even if nothing names them as an owner."""
        self._api = api
        self._store = store
        self._discovery = discovery
        self._scopes = list(dict.fromkeys(namespaces)) or [""]
        self._spellings = spellings
        self._max_kinds = max_kinds
        self._named: LRUCache[GroupKind, None] = LRUCache(_MOST_NAMED_KINDS)
        self._running: dict[_Key, tuple[Informer, asyncio.Task[None]]] = {}
        self._outages = OutageLog()
        self._changed = asyncio.Event()
        self._needs_discovery = asyncio.Event()
        self._discovered: set[str] | None = None
        """The groups that discovery has been asked about; None before its first answer."""
        self._warned: set[str] = set()
        self._pods_synced_at: float | None = None
        self.synced = asyncio.Event()
        """Set once, when answers can be given. It stays set through an outage."""

    def __iter__(self) -> Iterator[Informer]:
        return iter([informer for informer, _ in self._running.values()])

    def why_not_ready(self) -> str:
        waiting = [each for each in self if each.indexer is None]
        for informer in waiting:
            if informer.error and informer.resource.kind == POD.kind:
                return f"pods have not synced: {informer.error}"
        kinds = dict.fromkeys(str(informer.resource.kind) for informer in waiting)
        return f"still syncing {', '.join(kinds) or 'the kinds of owners'}"

    async def run(self) -> None:
        """Run until cancelled. If any task here dies, this raises."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._api.client.heartbeat())
            tasks.create_task(self._follow_discovery())
            while True:
                self._changed.clear()
                await self._reconcile(tasks)
                if not self.synced.is_set() and self._is_settled():
                    self.synced.set()
                    log.info(
                        "ready", objects=sum(indexer.size for indexer in self._store.indexers())
                    )
                await _wait(self._changed, 1)

    def _on_change(self, informer: Informer) -> None:
        self._outages.update(informer)
        kinds = informer.take_owner_kinds() - _ALWAYS - {NODE.kind}
        if new := [kind for kind in kinds if kind not in self._named]:
            self._named.update(dict.fromkeys(new))
            self._needs_discovery.set()
        if new or not self.synced.is_set():
            self._changed.set()

    async def _follow_discovery(self) -> None:
        """CRDs come, go and change. A cluster of well-known kinds alone is never polled."""
        while True:
            self._needs_discovery.clear()
            if self._named or self._spellings:
                groups = {kind.group for kind in (*self._named, *self._wanted())}
                unresolved = any(not self._discovery.mapper.spelled(s) for s in self._spellings)
                await self._discovery.refresh(None if unresolved else groups)
                if not self._discovery.error:
                    self._discovered = groups
                self._changed.set()
            await _wait(self._needs_discovery, _DISCOVERY_INTERVAL)

    def _wanted(self) -> dict[GroupKind, Resource]:
        mapper = self._discovery.mapper
        resources = [mapper.resources[each.kind] for each in (POD, *WORKLOADS)]
        for spelling in self._spellings:
            matches = [each for each in mapper.spelled(spelling) if each.kind != NODE.kind]
            if len(matches) == 1:
                resources += matches
            elif self._discovered is not None:
                known = " or ".join(str(each.kind) for each in matches) or "none is served yet"
                self._warn_once(f"cannot tell which kind {spelling!r} is: {known}")
        named = filter(None, map(mapper.lookup, list(self._named)))
        resources += [each for each in named if each.kind not in _NEVER_UNASKED]
        return {each.kind: each for each in resources if {"list", "watch"} <= each.verbs}

    async def _reconcile(self, tasks: asyncio.TaskGroup) -> None:
        wanted = {
            (kind, scope): resource
            for kind, resource in self._wanted().items()
            for scope in (self._scopes if resource.namespaced else [""])
        }
        for key in self._running.keys() - wanted.keys():
            await self._stop(key)
        kinds = {kind for kind, _ in self._running}
        for (kind, scope), resource in wanted.items():
            if running := self._running.get((kind, scope)):
                running[0].resource = resource  # Its served version may have changed.
            elif kind in kinds | _ALWAYS or len(kinds - _ALWAYS) < self._max_kinds:
                kinds.add(kind)
                informer = Informer(self._api, self._store, resource, scope, self._on_change)
                self._running[kind, scope] = informer, tasks.create_task(informer.run())
                log.debug("watching", kind=str(kind), namespace=scope or None)
            else:
                self._warn_once("--max-kinds is reached; other kinds are read one object at a time")

    async def _stop(self, key: _Key) -> None:
        informer, task = self._running.pop(key)
        task.cancel()
        self._outages.forget(informer)
        await self._store.drop(*key)
        log.info("no longer watching a kind", kind=str(informer.resource.kind))

    def _is_settled(self) -> bool:
        waiting = [each for each in self if each.indexer is None]
        if any(informer.resource.kind == POD.kind for informer in waiting):
            return False
        self._pods_synced_at = self._pods_synced_at or time.monotonic()
        waited = time.monotonic() - self._pods_synced_at
        patience = {
            "forbidden": 0,
            "failing": _READY_DEADLINE,
            "syncing": _READY_DEADLINE_WITHOUT_ERROR,
        }
        return (waited >= _READY_DEADLINE or not self._awaits_discovery()) and all(
            waited >= patience[informer.state] for informer in waiting
        )

    def _awaits_discovery(self) -> bool:
        if self._discovered is None:
            return bool(self._named or self._spellings)
        return any(kind.group not in self._discovered for kind in self._named)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
