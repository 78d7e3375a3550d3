"""The state of the cache, kind by kind."""

from datetime import UTC, datetime

from resolver import __version__
from resolver.cache.informer import Informer
from resolver.cluster.reader import Reader
from resolver.graph.kinds import Resource
from resolver.model import KindStatus, ServiceStatus
from resolver.model.errors import Unavailable
from resolver.model.requests import StatusRequest


async def status(reader: Reader, _: StatusRequest) -> ServiceStatus:
    cluster, informers = reader.cluster, reader.cluster.informers
    kinds = []
    for informer in informers or ():
        # Counts, namespaces and errors are for those who could list the objects themselves.
        if await _may_list(reader, informer.resource, informer.scope):
            kinds.append(_of_informer(informer, informer.indexer.size if informer.indexer else 0))
        elif not informer.scope:
            kinds.append(_of_informer(informer, None))
    for indexer in () if informers else cluster.store.indexers():
        resource = cluster.discovery.mapper.resources[indexer.kind]
        name = (resource.api_version, indexer.kind.kind, indexer.scope or None)
        kinds.append(KindStatus(*name, "synced", indexer.size, 1, 0, None, None))

    waiting = informers.why_not_ready() if informers and not informers.synced.is_set() else None
    return ServiceStatus(
        ready=waiting is None,
        stale=cluster.is_ready and cluster.is_stale(),
        message=waiting,
        version=__version__,
        source="snapshot" if cluster.mode == "snapshot" else "cluster",
        kinds=tuple(kinds),
        pod_state=cluster.settings.pod_state,
    )


async def _may_list(reader: Reader, resource: Resource, scope: str) -> bool:
    try:
        return await reader.access.allows("list", resource, scope)
    except Unavailable:
        return False  # An outage is when this page is wanted most.


def _of_informer(informer: Informer, objects: int | None) -> KindStatus:
    contact = informer.last_contact
    return KindStatus(
        informer.resource.api_version,
        informer.resource.kind.kind,
        informer.scope or None,
        informer.state,
        objects,
        informer.lists,
        informer.events,
        datetime.fromtimestamp(contact, UTC).isoformat(timespec="seconds") if contact else None,
        None if objects is None else informer.last_error,
        None if objects is None or informer.state == "synced" else informer.last_error,
    )
