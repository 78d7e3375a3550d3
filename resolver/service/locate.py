"""Finds the object that a query is about."""

from msgspec import Struct, structs

from resolver.graph.kinds import NODE, POD, Resource
from resolver.graph.records import Record, Reference
from resolver.graph.view import Unknown
from resolver.graph.walk import Vertex
from resolver.service.cluster import Cluster
from resolver.service.deleted_pods import DeletedPod, Lineage
from resolver.service.errors import Ambiguous, BadRequest, Denied, NotFound, Unavailable
from resolver.service.inquiry import OUT_OF_TIME, Inquiry
from resolver.service.live_reads import THROTTLED
from resolver.service.queries import checked, find_kind, optional_namespace

_MOST_NAMESPACES_NAMED = 20


class Located(Struct, frozen=True, gc=False):
    link: Vertex
    stale: bool = False
    lineage: Lineage | None = None
    deleted: bool = False
    submitted: frozenset[Reference] = frozenset()
    """Its references, if they are the caller's word and not stored."""


async def locate_spelled(
    inquiry: Inquiry, kind: str, name: str, namespace: str | None, api_version: str | None
) -> Located:
    return await locate(inquiry, await find_kind(inquiry, kind, api_version), namespace, name)


async def locate(inquiry: Inquiry, resource: Resource, namespace: str | None, name: str) -> Located:
    cluster = inquiry.cluster
    checked(name, "name")
    namespace = optional_namespace(namespace) if resource.namespaced else ""
    if resource.namespaced and not namespace:
        namespace = await _find_namespace(inquiry, resource, name)
    elif inquiry.caller:
        await inquiry.require("get", resource, namespace)
    cluster.require_in_scope(namespace)

    indexer = cluster.store.indexer(resource.kind, namespace)
    if indexer and (record := indexer.get(namespace, name)):
        return cached(cluster, resource, record, stale=indexer.stale)
    if resource.kind == POD.kind and (
        deleted := cluster.departures.deleted.by_name(namespace, name)
    ):
        return _deleted(cluster, deleted)
    if resource.kind == NODE.kind and not indexer:
        raise BadRequest("kube-resolver does not read Nodes")
    record = await _read(inquiry, resource, namespace, name, bool(indexer and not indexer.stale))
    return Located(Vertex(resource, record))


async def locate_by_uid(inquiry: Inquiry, uid: str) -> Located:
    """The API server cannot look up a uid, so only the cache is asked."""
    cluster = inquiry.cluster
    found = _by_uid(cluster, checked(uid, "uid"))
    # Not a 403, which would tell that the uid exists.
    if found and await inquiry.allows("get", found.link.resource, found.link.record.namespace):
        return found
    _require_current(cluster, POD)
    raise NotFound(f"no watched object has uid {uid}", confirmed=False)


def cached(
    cluster: Cluster,
    resource: Resource,
    record: Record,
    *,
    stale: bool,
    through_cascade: bool = False,
) -> Located:
    if lineage := cluster.departures.lineage(record, through_cascade=through_cascade):
        record = structs.replace(record, owners=lineage.references)
    return Located(Vertex(resource, record), stale, lineage)


def _deleted(cluster: Cluster, pod: DeletedPod) -> Located:
    record = structs.replace(pod.record, owners=pod.lineage.references)
    indexer = cluster.store.indexer(POD.kind, record.namespace)
    return Located(Vertex(POD, record), bool(indexer and indexer.stale), pod.lineage, deleted=True)


def _by_uid(cluster: Cluster, uid: str) -> Located | None:
    for indexer in cluster.store.indexers():
        record = indexer.by_uid(uid) or indexer.by_mirror_uid(uid)
        if record and (link := cluster.link(record)):
            return cached(cluster, link.resource, record, stale=indexer.stale)
    deleted = cluster.departures.deleted.by_uid(uid)
    return _deleted(cluster, deleted) if deleted else None


async def _find_namespace(inquiry: Inquiry, resource: Resource, name: str) -> str:
    await inquiry.require("list", resource, "")
    cluster, kind = inquiry.cluster, resource.kind.kind
    if len(cluster.settings.namespaces) == 1:
        return cluster.settings.namespaces[0]
    indexers = cluster.store.indexers(resource.kind)
    if not indexers:
        raise BadRequest(f"{resource.plural} are not cached, so a namespace must be given")
    found = [record.namespace for indexer in indexers for record in indexer.named(name)]
    if not found and resource.kind == POD.kind:
        found = cluster.departures.deleted.namespaces_with(name)
    if len(found) > 1:
        named = sorted(found)[:_MOST_NAMESPACES_NAMED]
        message = f"{len(found)} namespaces have a {kind} {name}; give one: {', '.join(named)}"
        raise Ambiguous(message, named)
    if not found:
        _require_current(cluster, resource)
        raise NotFound(f"no {kind} {name} is cached in any namespace", confirmed=False)
    return found[0]


def _require_current(cluster: Cluster, resource: Resource) -> None:
    if any(indexer.stale for indexer in cluster.store.indexers(resource.kind)):
        raise Unavailable(f"it is not in the cache, and the watch of {resource.plural} is down")


async def _read(
    inquiry: Inquiry, resource: Resource, namespace: str, name: str, cache_is_current: bool
) -> Record:
    what = f"{resource.kind.kind} {namespace}{'/' if namespace else ''}{name}"
    outcome: Record | Unknown | None = THROTTLED
    if not (cache_is_current and inquiry.cluster.reads.is_polled((resource.kind, namespace, name))):
        outcome = await inquiry.settle(
            lambda: inquiry.read(resource, namespace, name, None, guess=True)
        )
    if isinstance(outcome, Record):
        return outcome
    if outcome is None:
        raise NotFound(f"{what} does not exist", confirmed=True)
    if outcome.reason == "not_in_snapshot":
        raise NotFound(f"{what} was not found. {outcome.detail}", confirmed=False)
    if cache_is_current and (outcome in (THROTTLED, OUT_OF_TIME) or outcome.reason == "forbidden"):
        raise NotFound(f"{what} is not in the cache", confirmed=False)
    refusal = Denied if outcome.reason == "forbidden" else Unavailable
    raise refusal(f"{what} could not be read. {outcome.detail}")
