"""Every bad reference among the objects in the store."""

import asyncio
from collections.abc import Iterable

from msgspec import Struct

from resolver.cache.indexer import Indexer
from resolver.cache.pacing import Pace
from resolver.graph.findings import Inspection, inspect
from resolver.graph.kinds import GroupKind
from resolver.graph.records import Record
from resolver.graph.view import Unknown
from resolver.graph.walk import Vertex
from resolver.service import documents
from resolver.service.cluster import Cluster
from resolver.service.coverage import distinct, unchecked_kinds, unread_owner
from resolver.service.documents import Finding, Unchecked
from resolver.service.inquiry import Inquiry
from resolver.service.live_reads import SIGHTING_LASTS
from resolver.service.paging import Key
from resolver.service.view import ClusterView

_MOST_CASCADE_WAITS = 20


class Report(Struct):
    findings: list[Finding] = []
    unchecked: list[Unchecked] = []

    def add(self, inspection: Inspection) -> None:
        self.findings += map(documents.finding, inspection.findings)
        self.unchecked += [unread_owner(*unread) for unread in inspection.unread]


def key_of(finding: Finding) -> Key:
    subject, reference = finding.object, finding.reference
    owner = (
        (reference.uid, reference.api_version, reference.kind, reference.name) if reference else ()
    )
    return (subject.namespace or "", subject.kind, subject.name, subject.uid or "", *owner)


def kinds_expecting_owners(cluster: Cluster) -> set[GroupKind]:
    meanings = map(cluster.discovery.mapper.spelled, cluster.settings.expect_owner)
    return {matches[0].kind for matches in meanings if len(matches) == 1}


async def audit(inquiry: Inquiry, namespace: str, uid: str | None = None) -> Report:
    """Audit a namespace (empty: everything), or one object in it. Findings are confirmed live."""
    cluster = inquiry.cluster
    report = Report(unchecked=await unchecked_kinds(inquiry, namespace))
    expecting = kinds_expecting_owners(cluster)
    owners: set[str] = set()
    async for indexer in Pace().over([] if uid else cluster.store.indexers()):
        owners.update(indexer.owner_uids())
    for indexer in cluster.store.indexers():
        resource = cluster.discovery.mapper.resources.get(indexer.kind)
        if resource and await inquiry.allows("list", resource, namespace):
            records = _chosen(indexer, namespace, uid)
            await _audit_records(inquiry, records, indexer.kind in expecting, owners, report)
    return Report(sorted(report.findings, key=key_of), distinct(report.unchecked))


async def audit_after_cascades(cluster: Cluster, namespace: str) -> Report:
    """With no watch to show a delete in progress, wait until the findings stop dwindling."""
    report = await audit(Inquiry(cluster), namespace)
    for _ in range(_MOST_CASCADE_WAITS):
        if all(finding.gc == "keep" for finding in report.findings):
            break
        await asyncio.sleep(SIGHTING_LASTS)
        earlier, report = report, await audit(Inquiry(cluster), namespace)
        if len(report.findings) >= len(earlier.findings):
            break
    return report


def _chosen(indexer: Indexer, namespace: str, uid: str | None) -> Iterable[Record]:
    if not uid:
        return indexer.records(namespace or None)
    record = indexer.by_uid(uid)
    return [record] if record and namespace in ("", record.namespace) else []


async def _audit_records(
    inquiry: Inquiry,
    records: Iterable[Record],
    expect_owner: bool,
    owners: set[str],
    report: Report,
) -> None:
    cluster = inquiry.cluster

    def rule(link: Vertex) -> Inspection:
        return inspect(ClusterView(inquiry), link, expect_owner=expect_owner)

    sound_families: set[object] = set()
    async for record in Pace().over(records):
        if record.terminating or not (record.owners or expect_owner):
            continue
        # Siblings are sound together, unless one is an owner itself and so may be on a cycle.
        family = (record.namespace, record.owners)
        if family in sound_families and record.uid not in owners:
            continue
        link = cluster.link(record)
        if not link or cluster.departures.is_cascading(record):
            continue
        inspection = await inquiry.settle(rule, link)
        if not (inspection.findings or inspection.unread):
            sound_families.add(family)
        elif inspection.findings:
            current = await _confirm(inquiry, link, report)
            if current is None or current.terminating:
                continue
            inspection = await inquiry.settle(rule, Vertex(link.resource, current))
            if cluster.departures.is_cascading(current):  # Its owner went during the reads.
                continue
        report.add(inspection)


async def _confirm(inquiry: Inquiry, link: Vertex, report: Report) -> Record | None:
    """The object as the server has it now. It may have been mended or collected meanwhile."""
    cluster, resource, record = inquiry.cluster, link.resource, link.record
    if cluster.informers and cluster.reads.has_confirmed(record):
        return record
    current = await inquiry.settle(
        inquiry.read, resource, record.namespace, record.name, record.uid
    )
    if isinstance(current, Unknown):
        message = f"Some findings could not be confirmed. {current.detail}"
        report.unchecked.append(
            Unchecked(resource.api_version, record.kind.kind, current.reason, message)
        )
        return None
    return current if current and current.uid == record.uid else None
