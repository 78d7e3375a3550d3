"""Pods and workloads as flat rows, for dashboards."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from msgspec import Struct

from resolver.cache.pacing import Pace
from resolver.graph.kinds import POD, Resource, is_targetable
from resolver.graph.records import Record
from resolver.graph.walk import Status, Vertex
from resolver.service.cluster import Cluster
from resolver.service.dependents import below
from resolver.service.documents import PodRow, WorkloadRow
from resolver.service.errors import NotFound
from resolver.service.families import is_ordinary
from resolver.service.inquiry import Inquiry
from resolver.service.locate import Located, cached, locate
from resolver.service.paging import Key, Rows, rows_after
from resolver.service.queries import optional_namespace
from resolver.service.resolve import walk_from


class Placement(Struct, frozen=True, gc=False):
    """Where a pod belongs."""

    status: Status
    workload: Vertex
    root: Vertex | None


async def open_listing(inquiry: Inquiry, namespace: str | None) -> str:
    """Check a listing's namespace (empty: all) and the caller's right to it."""
    namespace = optional_namespace(namespace)
    await inquiry.require("list", POD, namespace)
    inquiry.cluster.require_in_scope(namespace)
    return namespace


def pods_in(cluster: Cluster, namespace: str, after: Key = ()) -> Iterator[Record]:
    """In order of namespace and name, each as it is when its turn comes."""
    for each in [namespace] if namespace else _namespaces(cluster, after):
        indexer = cluster.store.indexer(POD.kind, each)
        for name in sorted(indexer.names(each)) if indexer else ():
            if (each, name) > after and indexer and (pod := indexer.get(each, name)):
                yield pod


async def pods_below(
    inquiry: Inquiry, resource: Resource, name: str, namespace: str, after: Key
) -> list[Record]:
    """From the reverse index: the cost is that of this one object's dependents."""
    cluster = inquiry.cluster
    found = []
    async for top in Pace().over(await _objects_named(inquiry, resource, name, namespace)):
        # A bare or static pod is its own workload.
        found += [top.record] if cluster.store.by_uid(top.record.uid) else []
        found += [each.link.record async for each in Pace().over(below(cluster, top))]
    pods = (each for each in found if each.kind == POD.kind and namespace in ("", each.namespace))
    by_key: dict[Key, Record] = {(pod.namespace, pod.name): pod for pod in pods}
    return [pod async for _, pod in rows_after(by_key.items(), after)]


async def _objects_named(
    inquiry: Inquiry, resource: Resource, name: str, namespace: str
) -> list[Vertex]:
    """As a filter, a name may fit nothing, or an object in each of many namespaces."""
    if not namespace and (indexers := inquiry.cluster.store.indexers(resource.kind)):
        await inquiry.require("list", resource, "")
        return [Vertex(resource, record) for indexer in indexers for record in indexer.named(name)]
    try:
        return [(await locate(inquiry, resource, namespace, name)).link]
    except NotFound:
        return []


async def placed(
    inquiry: Inquiry, pods: Iterable[Record], *, through_cascade: bool = False
) -> AsyncIterator[tuple[Record, Placement]]:
    """`through_cascade` keeps a pod in place between its owner's deletion and its own."""
    family, placement = None, None
    async for pod in Pace().over(pods):
        # Siblings sort together and have one answer, unless the pod itself is part of it.
        if not (placement and is_ordinary(pod) and family == (pod.namespace, pod.owners)):
            located = cached(
                inquiry.cluster, POD, pod, stale=False, through_cascade=through_cascade
            )
            walked, _ = await inquiry.settle(walk_from, inquiry, located)
            placement = Placement(walked.status, walked.workload, walked.root)
            is_shared = is_ordinary(pod) and walked.status == "resolved"
            family = (pod.namespace, pod.owners) if is_shared else None
        yield pod, placement


async def pod_rows(inquiry: Inquiry, pods: Iterable[Record], status: Status | None) -> Rows[PodRow]:
    async for pod, placement in placed(inquiry, pods):
        if status in (None, placement.status):
            workload = placement.workload
            row = PodRow(
                pod.namespace,
                pod.name,
                pod.uid,
                placement.status,
                workload.resource.api_version,
                workload.record.kind.kind,
                workload.record.name,
                *_root_fields(placement.root),
            )
            yield (pod.namespace, pod.name), row


@dataclass(frozen=True)
class WorkloadFilter:
    resource: Resource | None = None
    text: str = ""
    idle: bool = False
    """Also list the well-known and scalable controllers that have no pod."""


async def workload_rows(
    inquiry: Inquiry, namespace: str, wanted: WorkloadFilter, after: Key
) -> Rows[WorkloadRow]:
    for each in [namespace] if namespace else _namespaces(inquiry.cluster, after):
        rows: dict[Key, WorkloadRow] = {}
        async for _, placement in placed(inquiry, pods_in(inquiry.cluster, each)):
            if row := _row_of(rows, each, placement, wanted):
                row.pods += 1
        if wanted.idle:
            async for placement in _controllers(inquiry, each, wanted):
                _row_of(rows, each, placement, wanted)
        async for keyed in rows_after(rows.items(), after):
            yield keyed
        await asyncio.sleep(0)


def _row_of(
    rows: dict[Key, WorkloadRow], namespace: str, placement: Placement, wanted: WorkloadFilter
) -> WorkloadRow | None:
    resource, record = placement.workload.resource, placement.workload.record
    if not _matches(record, wanted):
        return None
    key = (namespace, record.name, record.kind.kind, record.uid)
    if key not in rows:
        identity = (resource.api_version, record.kind.kind, record.name, record.uid)
        rows[key] = WorkloadRow(namespace, *identity, 0, *_root_fields(placement.root))
    return rows[key]


def _matches(record: Record, wanted: WorkloadFilter) -> bool:
    if wanted.resource and record.kind != wanted.resource.kind:
        return False
    return wanted.text.lower() in record.name.lower()


async def _controllers(
    inquiry: Inquiry, namespace: str, wanted: WorkloadFilter
) -> AsyncIterator[Placement]:
    cluster, pace = inquiry.cluster, Pace()
    for indexer in cluster.store.indexers():
        resource = cluster.discovery.mapper.resources.get(indexer.kind)
        if not resource or not is_targetable(resource):
            continue
        records = list(indexer.records(namespace))
        if not records or not await inquiry.allows("list", resource, namespace):
            continue
        async for record in pace.over(records):
            if _matches(record, wanted):
                link = Vertex(resource, record)
                walked, _ = await inquiry.settle(walk_from, inquiry, Located(link))
                if walked.controller is link:
                    yield Placement(walked.status, link, walked.root)


def _root_fields(root: Vertex | None) -> tuple[str | None, str | None]:
    return (root.record.kind.kind, root.record.name) if root else (None, None)


def _namespaces(cluster: Cluster, after: Key) -> list[str]:
    every = set(chain.from_iterable(indexer.namespaces() for indexer in cluster.store.indexers()))
    return sorted(each for each in every if each and (each,) >= after[:1])
