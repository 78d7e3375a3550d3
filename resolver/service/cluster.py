"""Everything that the use cases read from, and the ways to fill it."""

from collections.abc import Sequence

from cachetools import TTLCache

from resolver.cache.discovery import CachedDiscovery
from resolver.cache.informers import Informers
from resolver.cache.lister import Failures, Progress, list_all
from resolver.cache.store import Store
from resolver.graph.kinds import Resource
from resolver.graph.records import Record, Reference
from resolver.graph.walk import Vertex
from resolver.kube.api import Api
from resolver.kube.source import Source
from resolver.service.deleted_pods import Lineage
from resolver.service.departures import Departures
from resolver.service.errors import NotReady, OutOfScope, Unavailable
from resolver.service.families import Families
from resolver.service.inquiry import Inquiry
from resolver.service.live_reads import LiveReads
from resolver.service.selectors import Selectors
from resolver.service.settings import Settings
from resolver.service.throttle import Budget
from resolver.service.view import trace
from resolver.snapshot.source import Snapshot


class Cluster:
    """The store is kept current by `watch`, filled once by `list_all`, or left empty.

    The use cases are the same in all three: what the store lacks is read live.
    """

    def __init__(self, source: Source, settings: Settings) -> None:
        self.source = source
        self.is_snapshot = isinstance(source, Snapshot)
        self.settings = settings
        self.store = Store()
        self.discovery = CachedDiscovery(source)
        budget = Budget(settings.live_read_rate, settings.live_read_burst)
        self.reads = LiveReads(source, None if self.is_snapshot else budget)
        self.selectors = Selectors(source, self.reads)
        self.departures = Departures(self.store, self._trace, settings.keep_deleted)
        self.families = Families(self.store, self.discovery)
        self.rediscovered: TTLCache[Reference, bool] = TTLCache(20_000, 600)
        """References to something unserved that discovery has been asked about since."""
        self.informers: Informers | None = None
        self._list_failures: Failures = {}

    def watch(self, api: Api) -> Informers:
        """Returns the informers, for the caller to run."""
        settings = self.settings
        self.store.observers += [self.departures.on_change, self.reads.on_change]
        self.informers = Informers(
            api,
            self.store,
            self.discovery,
            namespaces=settings.namespaces,
            spellings=settings.watch + settings.expect_owner,
            max_kinds=settings.max_kinds,
        )
        return self.informers

    async def discover(self) -> None:
        await self.discovery.refresh_unless_recent()
        if self.discovery.error:
            raise Unavailable(str(self.discovery.error))

    async def list_all(
        self,
        namespaces: Sequence[str],
        only: Resource | None = None,
        progress: Progress | None = None,
    ) -> None:
        """List every kind, or `only` one, in these namespaces (none: in all)."""
        await self.discover()
        resources = [only] if only else self.discovery.mapper.resources.values()
        self._list_failures = await list_all(
            self.source, resources, self.store, namespaces, progress
        )

    def failures(self) -> Failures:
        """The lists and watches that are failing, by kind and scope."""
        return self._list_failures | {
            (each.resource.kind, each.scope): each.error
            for each in self.informers or ()
            if each.error
        }

    @property
    def is_ready(self) -> bool:
        return self.informers is None or self.informers.synced.is_set()

    def require_ready(self) -> None:
        if self.informers and not self.informers.synced.is_set():
            raise NotReady(self.informers.why_not_ready())

    def require_in_scope(self, namespace: str) -> None:
        watched = self.settings.namespaces
        if watched and namespace and namespace not in watched:
            raise OutOfScope(f"namespace {namespace} is not watched; see --namespace")

    def link(self, record: Record) -> Vertex | None:
        """None in the moment between a CRD's removal and that of its indexer."""
        resource = self.discovery.mapper.resources.get(record.kind)
        return Vertex(resource, record) if resource else None

    def _trace(self, pod: Record, earlier: Lineage | None) -> Lineage:
        return trace(Inquiry(self, patience=0), pod, earlier)
