"""The findings that a manifest would have if it were applied."""

from collections.abc import Iterable

import msgspec

from resolver import snapshot as dumps
from resolver.cache.pacing import Pace
from resolver.graph.findings import Inspection, inspect_change
from resolver.graph.kinds import NODE
from resolver.graph.records import Record
from resolver.graph.view import Unknown
from resolver.graph.walk import Vertex
from resolver.service.audit import Report, kinds_expecting_owners
from resolver.service.coverage import distinct
from resolver.service.documents import Unchecked
from resolver.service.errors import BadRequest
from resolver.service.inquiry import Inquiry
from resolver.service.queries import Manifest, submitted
from resolver.service.view import NODES_ARE_NOT_READ, ClusterView


def manifests_of(
    items: Iterable[dumps.DumpedObject | dumps.EmptyList],
) -> list[tuple[str, Manifest]]:
    """Each manifest with its place in the input. Raises InputError."""
    manifests = []
    for item in items:
        if isinstance(item, dumps.DumpedObject):
            try:
                manifests.append((item.place, msgspec.convert(item.body, Manifest)))
            except msgspec.ValidationError as error:
                raise dumps.InputError(item.place, str(error)) from None
    return manifests


async def check(
    inquiry: Inquiry, manifests: list[tuple[str, Manifest]], namespace: str | None
) -> Report:
    """`namespace` is for the manifests that name none."""
    report = Report()
    async for place, manifest in Pace().over(manifests):
        try:
            link = await submitted(inquiry, manifest, namespace)
        except BadRequest as error:
            raise BadRequest(f"{place}: {error}") from None
        await inquiry.require("get", link.resource, link.record.namespace)
        inquiry.cluster.require_in_scope(link.record.namespace)
        await _check_one(inquiry, link, report)
    return Report(report.findings, distinct(report.unchecked))


async def inspect_submitted(
    inquiry: Inquiry, link: Vertex, stored: Record | None, *, expect_owner: bool = False
) -> Inspection:
    def rule() -> Inspection:
        view = ClusterView(inquiry, submitted=frozenset(link.record.owners))
        return inspect_change(view, link, stored, expect_owner=expect_owner)

    return await inquiry.settle(rule)


async def _check_one(inquiry: Inquiry, link: Vertex, report: Report) -> None:
    resource, record = link.resource, link.record
    expect_owner = record.kind in kinds_expecting_owners(inquiry.cluster)
    if not (record.owners or expect_owner):
        return
    stored = await _stored(inquiry, link)
    if isinstance(stored, Unknown):
        message = f"A stored version, which may have a controller, was not read. {stored.detail}"
        report.unchecked.append(
            Unchecked(resource.api_version, record.kind.kind, stored.reason, message)
        )
        stored = None
    report.add(await inspect_submitted(inquiry, link, stored, expect_owner=expect_owner))


async def _stored(inquiry: Inquiry, link: Vertex) -> Record | Unknown | None:
    resource, record = link.resource, link.record
    if not (record.name and resource.plural):
        return None  # It has only a generateName, or its kind is not installed yet.
    indexer = inquiry.cluster.store.indexer(record.kind, record.namespace)
    if indexer is None and record.kind == NODE.kind:
        return NODES_ARE_NOT_READ
    live = await inquiry.settle(
        lambda: inquiry.read(resource, record.namespace, record.name, None, guess=True)
    )
    if isinstance(live, Unknown) and indexer and not indexer.stale:
        return indexer.get(record.namespace, record.name)
    return live
