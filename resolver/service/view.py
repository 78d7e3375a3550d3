"""The `View` for the ownership rules: the cache, backed by live reads, as a caller may see it."""

from resolver.graph.judgement import names
from resolver.graph.kinds import NODE, POD, Resource
from resolver.graph.records import Record, Reference
from resolver.graph.view import Unknown
from resolver.graph.walk import Vertex, walk
from resolver.service.deleted_pods import Lineage
from resolver.service.inquiry import Inquiry
from resolver.snapshot.source import Snapshot

NODES_ARE_NOT_READ = Unknown("forbidden", "kube-resolver does not read Nodes.")
_CALLER_MAY_NOT = Unknown("forbidden", "You may not get objects of its kind.")


class ClusterView:
    """The cache alone can prove a reference good. Only the API server can prove one bad."""

    __slots__ = ("_cluster", "_inquiry", "_lineage", "_submitted", "stale")

    def __init__(
        self,
        inquiry: Inquiry,
        lineage: Lineage | None = None,
        submitted: frozenset[Reference] = frozenset(),
    ) -> None:
        """`lineage` holds owners to show even if they are gone.

        `submitted` are references that the caller wrote, and so may have made up.
        """
        self._inquiry = inquiry
        self._cluster = inquiry.cluster
        self._lineage = lineage
        self._submitted = submitted
        self.stale = False
        """Something was looked up in an indexer whose watch is down."""

    def resource(self, reference: Reference) -> Resource | Unknown | None:
        if resource := self._cluster.discovery.mapper.lookup(reference.kind):
            return resource
        if (past := self._past(reference.uid)) and names(reference, past.record):
            return past.resource
        if self._cluster.is_snapshot:
            return Unknown("not_in_snapshot", Snapshot.LACKS_KIND)
        return self._inquiry.rediscover(reference)

    def serves(self, resource: Resource, reference: Reference) -> bool | Unknown:
        if resource.serves(reference.api_version):
            return True
        return self._inquiry.rediscover(reference) or False

    def get(
        self, resource: Resource, namespace: str, reference: Reference
    ) -> Record | Unknown | None:
        # The right to read an object covers its stored owners in that namespace, and no others.
        guess = reference in self._submitted
        if (guess or not namespace) and not self._inquiry.may("get", resource, namespace):
            return _CALLER_MAY_NOT
        if self._lineage and (past := self._past(reference.uid)):
            record = past.record
            if names(reference, record) and record.namespace == namespace:
                return record
        if indexer := self._cluster.store.indexer(resource.kind, namespace):
            self.stale |= indexer.stale
            cached = indexer.get(namespace, reference.name)
            if cached and cached.uid == reference.uid:
                return cached
        elif resource.kind == NODE.kind and not self._cluster.is_snapshot:
            return NODES_ARE_NOT_READ
        return self._inquiry.read(resource, namespace, reference.name, reference.uid, guess=guess)

    def holder(self, uid: str) -> Record | None:
        record = self._cluster.store.by_uid(uid)
        link = self._cluster.link(record) if record else self._past(uid)
        if link and self._inquiry.may("get", link.resource, link.record.namespace):
            return link.record
        return None

    def _past(self, uid: str) -> Vertex | None:
        return self._lineage.owners.get(uid) if self._lineage else None


def trace(inquiry: Inquiry, pod: Record, earlier: Lineage | None) -> Lineage:
    """A pod's owners as they stand, with those from `earlier` that have gone since."""
    cluster = inquiry.cluster
    if earlier:
        gone = {uid: link for uid, link in earlier.owners.items() if not cluster.store.by_uid(uid)}
        earlier = Lineage(earlier.references, gone)
    walked = walk(ClusterView(inquiry, earlier), Vertex(POD, pod), follow_owners=True)
    owners = {link.record.uid: link for link in walked.chain if link.verified}
    if problem := walked.problem:
        # Whoever really has the uid is part of the problem, and may be gone when someone asks.
        holder = cluster.store.by_uid(problem.reference.uid)
        if holder and (link := cluster.link(holder)):
            owners.setdefault(holder.uid, link)
    return Lineage(pod.owners, owners)
