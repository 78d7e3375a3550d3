"""Which workload controls this object?"""

import msgspec
import structlog

from resolver.graph.kinds import POD
from resolver.graph.records import Record
from resolver.graph.walk import Status, Vertex, Walk, walk
from resolver.service import documents
from resolver.service.documents import Answer
from resolver.service.errors import BadRequest
from resolver.service.families import is_ordinary
from resolver.service.inquiry import Inquiry
from resolver.service.locate import Located, locate, locate_by_uid, locate_spelled
from resolver.service.queries import Query, submitted
from resolver.service.view import ClusterView

log = structlog.get_logger()

FORMS = (
    "ask with one of pod=NAMESPACE/NAME, pod=NAME[&namespace=NAMESPACE], uid=UID, "
    "or kind=KIND&name=NAME[&namespace=NAMESPACE][&apiVersion=GROUP/VERSION]"
)


_encode = msgspec.json.Encoder().encode


async def resolve(inquiry: Inquiry, query: Query) -> tuple[bytes, Status]:
    """The answer as JSON, and its status."""
    families = inquiry.cluster.families
    pod = _ordinary_pod(inquiry, query)
    if pod and (tail := families.recall(pod)):
        if inquiry.caller:
            await inquiry.require("get", POD, pod.namespace)
        return _head(pod) + tail, "resolved"

    try:
        located = await _locate(inquiry, query)
    except BadRequest as error:
        raise BadRequest(f"{error}; {FORMS}") from None
    walked, answer = await answer_for(inquiry, located, bool(query.follow))
    encoded = _encode(answer)
    if pod is located.link.record and answer.status == "resolved" and not answer.stale:
        families.note(walked, encoded[len(_head(pod)) :])
    return encoded, answer.status


async def answer_for(
    inquiry: Inquiry, located: Located, follow_owners: bool
) -> tuple[Walk, Answer]:
    record = located.link.record
    walked, stale = await inquiry.settle(walk_from, inquiry, located, follow_owners)
    answer = documents.answer(walked, deleted=located.deleted, stale=stale)
    if answer.status == "static":
        log.debug("static pod: no workload controls it", pod=f"{record.namespace}/{record.name}")
    return walked, answer


def walk_from(inquiry: Inquiry, located: Located, follow_owners: bool = False) -> tuple[Walk, bool]:
    """A rule for `Inquiry.settle`. Also says whether the walk is stale."""
    view = ClusterView(inquiry, located.lineage, located.submitted)
    return walk(view, located.link, follow_owners=follow_owners), located.stale or view.stale


def _ordinary_pod(inquiry: Inquiry, query: Query) -> Record | None:
    """The pod of a plain pod=NS/NAME, if it is cached and has the answer of its siblings."""
    if not query.pod or query != Query(query.pod):
        return None
    namespace, _, name = query.pod.partition("/")
    indexer = inquiry.cluster.store.indexer(POD.kind, namespace)
    pod = indexer.get(namespace, name) if indexer and not indexer.stale else None
    return pod if pod and is_ordinary(pod) else None


def _head(pod: Record) -> bytes:
    """The start of an encoded answer: all that differs between siblings."""
    return b'{"object":' + _encode(documents.subject(Vertex(POD, pod)))


async def _locate(inquiry: Inquiry, query: Query) -> Located:
    by_kind = query.kind or query.name or query.api_version
    if bool(query.pod) + bool(query.uid) + bool(by_kind) + bool(query.object) != 1:
        raise BadRequest("the query must name exactly one object")
    if query.pod:
        namespace, slash, name = query.pod.rpartition("/")
        if slash and (not namespace or (query.namespace or namespace) != namespace):
            raise BadRequest("the namespace in pod= is empty, or contradicts namespace=")
        return await locate(inquiry, POD, namespace or query.namespace, name)
    if query.uid:
        if query.namespace:
            raise BadRequest("uid= takes no namespace")
        return await locate_by_uid(inquiry, query.uid)
    if query.object:
        link = await submitted(inquiry, query.object, query.namespace)
        await inquiry.require("get", link.resource, link.record.namespace)
        inquiry.cluster.require_in_scope(link.record.namespace)
        return Located(link, submitted=frozenset(link.record.owners))
    if not (query.kind and query.name):
        raise BadRequest("kind and name go together")
    return await locate_spelled(inquiry, query.kind, query.name, query.namespace, query.api_version)
