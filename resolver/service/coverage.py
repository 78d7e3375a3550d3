"""What an audit or a preview did not see, so that nobody takes a part for the whole."""

from resolver.cache.indexer import overlaps
from resolver.cache.lister import Failures, is_listable
from resolver.graph.kinds import NODE, Resource
from resolver.graph.records import Reference
from resolver.graph.view import Unknown
from resolver.service.documents import Unchecked
from resolver.service.inquiry import Inquiry
from resolver.service.live_reads import unknown_from
from resolver.service.view import NODES_ARE_NOT_READ


async def unchecked_kinds(inquiry: Inquiry, namespace: str) -> list[Unchecked]:
    """The kinds whose objects in `namespace` (empty: anywhere) are not all in view."""
    cluster, discovery = inquiry.cluster, inquiry.cluster.discovery
    await discovery.refresh_unless_recent()
    gaps = [
        Unchecked(group, "*", "unavailable", "Discovery of this API group is failing.")
        for group in sorted(discovery.mapper.failing)
    ]
    if discovery.error:
        gaps.append(Unchecked("*", "*", "unavailable", f"API discovery failed: {discovery.error}"))
    if cluster.settings.namespaces and not namespace:
        gaps.append(Unchecked("*", "*", "not_watched", "Only some namespaces are read."))

    failures = cluster.failures()
    for resource in list(discovery.mapper.resources.values()):
        if is_listable(resource) and (resource.namespaced or not namespace):
            gaps += await _gaps_of(inquiry, resource, namespace, failures)
    return gaps


def unread_owner(reference: Reference, cause: Unknown) -> Unchecked:
    reason = "not_watched" if cause is NODES_ARE_NOT_READ else cause.reason
    return Unchecked(reference.api_version, reference.kind.kind, reason, cause.detail)


def distinct(gaps: list[Unchecked]) -> list[Unchecked]:
    """One entry for each kind and reason."""
    by_key = {(each.kind, each.api_version, each.reason): each for each in reversed(gaps)}
    return [by_key[key] for key in sorted(by_key)]


async def _gaps_of(
    inquiry: Inquiry, resource: Resource, namespace: str, failures: Failures
) -> list[Unchecked]:
    name = (resource.api_version, resource.kind.kind)
    causes = [
        unknown_from(error, resource, scope)
        for (kind, scope), error in failures.items()
        if kind == resource.kind and overlaps(scope, namespace)
    ]
    if causes:
        return [Unchecked(*name, cause.reason, cause.detail) for cause in causes]
    indexers = inquiry.cluster.store.indexers(resource.kind)
    if not any(overlaps(indexer.scope, namespace) for indexer in indexers):
        if resource.kind == NODE.kind:
            return [Unchecked(*name, "not_watched", NODES_ARE_NOT_READ.detail)]
        return [Unchecked(*name, "not_watched", f"Not watched; add --watch {resource.kind}.")]
    if not await inquiry.allows("list", resource, namespace):
        return [Unchecked(*name, "forbidden", "You may not list objects of this kind.")]
    return []
