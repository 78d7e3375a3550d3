"""What hangs below an object, and what deleting it would take along."""

from resolver.cache.pacing import Pace
from resolver.cluster.locate import locate
from resolver.cluster.names import find_kind, optional_namespace
from resolver.cluster.reader import Reader
from resolver.graph.collector import Collector
from resolver.graph.messages import describe
from resolver.graph.records import Record
from resolver.model import Dependent, DependentList
from resolver.model.errors import NotFound
from resolver.model.requests import DependentsRequest
from resolver.model.terms import Fate
from resolver.queries.coverage import distinct, unchecked_kinds
from resolver.queries.documents import identity


async def dependents(reader: Reader, request: DependentsRequest) -> DependentList:
    cluster = reader.cluster
    resource = await find_kind(reader, request.kind, request.api_version)
    namespace = optional_namespace(request.namespace) if resource.namespaced else ""
    await cluster.list_on_demand([namespace] if namespace else [])
    located = await locate(reader, resource, namespace, request.name)
    top = located.vertex
    if located.deleted:
        raise NotFound(f"{describe(top.record)} has been deleted")

    shown = {top.record.uid: identity(top)}
    found = []
    async for each in Pace().over(cluster.below(top)):
        record = each.link.record
        owner = shown.get(each.owner.record.uid)
        if owner and await reader.access.allows("list", each.link.resource, record.namespace):
            shown[record.uid] = identity(each.link)
            found.append((record, owner, each.depth))

    def fate(record: Record) -> Fate:
        return Collector(reader.view(), deleting=top.record.uid).fate(record)

    # Siblings have one fate.
    samples = {(record.namespace, record.owners): record for record, _, _ in found}
    predicted = await reader.settle_all(
        lambda each: reader.attempt(fate, each), [*samples.values()]
    )
    fates = dict(zip(samples, predicted, strict=True))
    items = [
        Dependent(shown[record.uid], owner, depth, fates[record.namespace, record.owners])
        async for record, owner, depth in Pace().over(found)
    ]
    namespaces = [top.record.namespace] if top.record.namespace else []
    return DependentList(
        tuple(sorted(items, key=lambda row: row.key)),
        total=len(items),
        stale=cluster.is_stale(namespaces),
        unchecked=distinct(await unchecked_kinds(reader, namespaces)),
        object=identity(top),
    )
