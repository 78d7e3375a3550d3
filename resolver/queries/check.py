"""The findings that manifests would have if they were applied."""

from resolver.cache.pacing import Pace
from resolver.cluster.live_view import NODES_ARE_NOT_READ
from resolver.cluster.names import find_kind
from resolver.cluster.reader import Reader
from resolver.graph.findings import Inspection, inspect_change
from resolver.graph.records import Record
from resolver.graph.view import Unknown
from resolver.graph.walk import Vertex
from resolver.model import Finding, FindingList, Unchecked
from resolver.model.errors import BadRequest
from resolver.model.requests import CheckRequest
from resolver.queries.coverage import distinct, unread_owner
from resolver.queries.documents import finding
from resolver.queries.manifests import Manifests, submitted_by_caller


async def check(reader: Reader, request: CheckRequest, manifests: Manifests) -> FindingList:
    cluster = reader.cluster
    if cluster.mode != "watching":
        await cluster.discover()
        for spelling in cluster.settings.expect_owner:
            await find_kind(reader, spelling)
    expecting = cluster.suspects.kinds_expecting_owners()
    findings: list[Finding] = []
    gaps: list[Unchecked] = []
    async for place, manifest in Pace().over(manifests):
        try:
            vertex = await submitted_by_caller(reader, manifest, request.namespace)
        except BadRequest as error:
            raise BadRequest(f"{place}: {error}") from None
        kind = vertex.record.kind
        if not (vertex.record.owners or kind in expecting):
            continue
        stored = await _stored(reader, vertex)
        if isinstance(stored, Unknown):
            message = (
                f"A stored version, which may have a controller, was not read. {stored.detail}"
            )
            gaps.append(Unchecked(vertex.resource.api_version, kind.kind, stored.reason, message))
            stored = None
        inspection = await inspect_submitted(reader, vertex, stored, expect_owner=kind in expecting)
        findings += map(finding, inspection.findings)
        gaps += distinct(unread_owner(*each) for each in inspection.unread)
    return FindingList(tuple(findings), None, len(findings), cluster.is_stale(), distinct(gaps))


async def inspect_submitted(
    reader: Reader, vertex: Vertex, stored: Record | None, *, expect_owner: bool = False
) -> Inspection:
    return await reader.settle(
        lambda: inspect_change(reader.view(), vertex, stored, expect_owner=expect_owner),
        submitted=frozenset(vertex.record.owners),
    )


async def _stored(reader: Reader, vertex: Vertex) -> Record | Unknown | None:
    resource, record = vertex.resource, vertex.record
    if not (record.name and resource.plural):
        return None  # It has only a generateName, or its kind is not installed yet.
    if reader.live.never_reads(resource):
        return NODES_ARE_NOT_READ
    live = await reader.settle(
        lambda: reader.live.read(resource, record.namespace, record.name, guess=True)
    )
    indexer = reader.cluster.store.indexer(record.kind, record.namespace)
    if isinstance(live, Unknown) and indexer and not indexer.stale:
        return indexer.get(record.namespace, record.name)
    return live
