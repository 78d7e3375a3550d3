"""What hangs below an object, and what deleting it would take along."""

from collections.abc import Iterator

from msgspec import Struct

from resolver.cache.pacing import Pace
from resolver.graph.collector import Collector, Fate
from resolver.graph.dependents import Descendant, descend
from resolver.graph.messages import describe
from resolver.graph.records import Record
from resolver.graph.walk import Vertex
from resolver.service import documents
from resolver.service.cluster import Cluster
from resolver.service.coverage import distinct, unchecked_kinds
from resolver.service.errors import NotFound
from resolver.service.inquiry import Inquiry
from resolver.service.locate import Located
from resolver.service.paging import Key
from resolver.service.view import ClusterView


class Preview(Struct):
    object: documents.Identity
    rows: list[tuple[Key, documents.Dependent]]
    unchecked: list[documents.Unchecked]


def below(cluster: Cluster, top: Vertex) -> Iterator[Descendant]:
    return descend(
        top, lambda uid: filter(None, map(cluster.link, cluster.store.referring_to(uid)))
    )


async def preview_delete(inquiry: Inquiry, located: Located) -> Preview:
    top = located.link
    if located.deleted:
        raise NotFound(f"{describe(top.record)} has been deleted", confirmed=False)

    def fate(record: Record) -> Fate:
        return Collector(ClusterView(inquiry), deleting=top.record.uid).fate(record)

    rows: list[tuple[Key, documents.Dependent]] = []
    shown = {top.record.uid}
    async for each in Pace().over(below(inquiry.cluster, top)):
        record = each.link.record
        if each.owner.record.uid in shown and await inquiry.allows(
            "list", each.link.resource, record.namespace
        ):
            shown.add(record.uid)
            row = documents.Dependent(
                documents.identity(each.link),
                documents.identity(each.owner),
                each.depth,
                await inquiry.settle(fate, record),
            )
            key = (f"{each.depth:06}", record.namespace, record.kind.kind, record.name, record.uid)
            rows.append((key, row))
    unchecked = await unchecked_kinds(inquiry, top.record.namespace)
    return Preview(documents.identity(top), rows, distinct(unchecked))
