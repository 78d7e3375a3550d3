"""The public documents. Their field names are a promise, and the OpenAPI file is made from them."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from resolver.cache.informer import State
from resolver.graph import findings, messages, walk
from resolver.graph.collector import Fate
from resolver.graph.findings import Reason, Severity
from resolver.graph.judgement import FaultReason
from resolver.graph.kinds import WELL_KNOWN
from resolver.graph.records import Record, Reference
from resolver.graph.view import UnknownReason
from resolver.graph.walk import Status, Via

ErrorCode = Literal[
    "bad_request",
    "unauthenticated",
    "forbidden",
    "not_found",
    "out_of_scope",
    "ambiguous",
    "too_large",
    "not_ready",
    "unavailable",
    "internal",
]
TargetReason = Literal[
    "not_scalable", "not_topmost", "no_selector", "scale_unreadable", "broken", "forbidden"
]


class Document(Struct, rename="camel", gc=False):
    pass


class ErrorDocument(Document):
    error: ErrorCode
    message: str
    confirmed: bool | UnsetType = UNSET
    namespaces: list[str] | UnsetType = UNSET


class Identity(Document):
    """An object. `namespace` is null if it is cluster-scoped; `uid`, if it is not stored yet."""

    api_version: str
    kind: str
    namespace: str | None
    name: str
    uid: str | None


class OwnerReference(Document):
    """An ownerReference, as its holder spells it."""

    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool


class Subject(Identity):
    """The object that was asked about."""

    other_owners: list[OwnerReference]


class Link(Identity):
    """One owner in a chain."""

    well_known: bool
    scalable: bool | None
    verified: bool
    via: Via
    other_owners: list[OwnerReference]


class Problem(Document):
    """Who holds the reference that ended the chain early, and what to do."""

    reason: Literal[FaultReason, UnknownReason]
    message: str
    object: Identity
    reference: OwnerReference


class Answer(Document):
    """Who controls an object."""

    object: Subject
    status: Status
    controller: Identity | None
    root: Identity | None
    chain: list[Link]
    problem: Problem | None
    terminating: bool
    deleted: bool
    stale: bool


class Target(Document):
    """Whether a VerticalPodAutoscaler can target an object. `valid` is null when unknown."""

    valid: bool | None
    reason: TargetReason | None
    message: str
    controller: Identity | None
    selector: str | None
    instead: list[Identity]


class PodRow(Document):
    namespace: str
    pod: str
    uid: str
    status: Status
    workload_api_version: str
    workload_kind: str
    workload_name: str
    root_kind: str | None
    root_name: str | None


class WorkloadRow(Document):
    namespace: str
    api_version: str
    kind: str
    name: str
    uid: str
    pods: int
    root_kind: str | None
    root_name: str | None


class Dependent(Document):
    """`gc` is what deleting the asked object would do to this one."""

    object: Identity
    owner: Identity
    depth: int
    gc: Fate


class Finding(Document):
    """`gc` is what the garbage collector does to the object."""

    object: Identity
    reference: OwnerReference | None
    reason: Reason
    severity: Severity
    gc: Fate
    message: str


class Unchecked(Document):
    """A kind that was not read, or not wholly. `kind` is * for a whole API group."""

    api_version: str
    kind: str
    reason: Literal[UnknownReason, "not_watched"]
    message: str


class KindStatus(Document):
    api_version: str
    kind: str
    namespace: str | None
    state: State
    objects: int | None
    lists: int
    events: int
    last_contact: str | None
    last_error: str | None


class ServiceStatus(Document):
    ready: bool
    stale: bool
    message: str | None
    version: str
    source: Literal["cluster", "snapshot"]
    kinds: list[KindStatus]


def identity(link: walk.Vertex) -> Identity:
    return Identity(*_naming(link), link.record.uid or None)


def subject(link: walk.Vertex) -> Subject:
    return Subject(*_naming(link), link.record.uid or None, _other_owners(link.record))


def owner_reference(reference: Reference) -> OwnerReference:
    return OwnerReference(
        reference.api_version,
        reference.kind.kind,
        reference.name,
        reference.uid,
        reference.controller,
    )


def answer(walked: walk.Walk, *, deleted: bool, stale: bool) -> Answer:
    controller, root = walked.controller, walked.root
    return Answer(
        subject(walked.subject),
        walked.status,
        identity(controller) if controller else None,
        identity(root) if root else None,
        list(map(_link, walked.chain)),
        _problem(walked.problem) if walked.problem else None,
        walked.subject.record.terminating,
        deleted,
        stale,
    )


def finding(found: findings.Flaw) -> Finding:
    return Finding(
        identity(found.subject),
        owner_reference(found.reference) if found.reference else None,
        found.reason,
        findings.severity_of(found.reason),
        found.gc,
        messages.explain_finding(found),
    )


def _naming(link: walk.Vertex) -> tuple[str, str, str | None, str]:
    record = link.record
    return link.resource.api_version, record.kind.kind, record.namespace or None, record.name


def _link(link: walk.Vertex) -> Link:
    record = link.record
    return Link(
        *_naming(link),
        record.uid,
        record.kind in WELL_KNOWN,
        link.resource.scalable,
        link.verified,
        link.via,
        _other_owners(record),
    )


def _other_owners(record: Record) -> list[OwnerReference]:
    others = []
    for reference in record.owners:
        if not reference.controller:
            others.append(owner_reference(reference))
    return others


def _problem(problem: walk.Obstacle) -> Problem:
    return Problem(
        problem.cause.reason,
        messages.explain_problem(problem),
        identity(problem.child),
        owner_reference(problem.reference),
    )
