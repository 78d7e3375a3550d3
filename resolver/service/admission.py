"""The ownership check as a validating admission webhook."""

import asyncio
from typing import Literal

from msgspec import Struct, structs

from resolver.graph.findings import Flaw, severity_of
from resolver.graph.messages import explain_discreetly
from resolver.graph.walk import Vertex
from resolver.kube.metadata import ObjectMeta
from resolver.service.check import inspect_submitted
from resolver.service.cluster import Cluster
from resolver.service.errors import Refusal
from resolver.service.inquiry import Inquiry
from resolver.service.queries import Manifest, submitted

Mode = Literal["warn", "deny"]

_PATIENCE = 1
_DEADLINE = 1.5
_MOST_MESSAGES = 10


class _Object(Struct, rename="camel"):
    api_version: str = ""
    kind: str = ""
    metadata: ObjectMeta | None = None


class AdmissionRequest(Struct, rename="camel"):
    uid: str
    operation: str = ""
    namespace: str | None = None
    object: _Object | None = None
    old_object: _Object | None = None


class AdmissionReview(Struct):
    request: AdmissionRequest


class AdmissionStatus(Struct):
    code: int
    message: str


class AdmissionResponse(Struct, omit_defaults=True):
    uid: str
    allowed: bool
    warnings: list[str] = []
    status: AdmissionStatus | None = None


class AdmissionReply(Struct, rename="camel"):
    response: AdmissionResponse
    api_version: str = "admission.k8s.io/v1"
    kind: str = "AdmissionReview"


async def admit(cluster: Cluster, request: AdmissionRequest, mode: Mode) -> AdmissionReply:
    """Allows whenever it is unsure or slow. Denies only in `deny` mode, and on a proven fault."""
    try:
        async with asyncio.timeout(_DEADLINE):
            findings = await _findings(cluster, request)
    except (Refusal, TimeoutError):
        findings = []
    faults = [each for each in findings if severity_of(each.reason) == "error"]
    if faults and mode == "deny" and not _removes_finalizer(request):
        status = AdmissionStatus(403, " ".join(_messages(faults)))
        return AdmissionReply(AdmissionResponse(request.uid, allowed=False, status=status))
    return AdmissionReply(AdmissionResponse(request.uid, True, _messages(findings)))


async def _findings(cluster: Cluster, request: AdmissionRequest) -> list[Flaw]:
    new = request.object
    if request.operation not in ("CREATE", "UPDATE") or not new or not new.metadata:
        return []
    if new.metadata.deletion_timestamp or not new.metadata.owner_references:
        return []
    cluster.require_ready()
    inquiry = Inquiry(cluster, patience=_PATIENCE)
    link = await submitted(
        inquiry, Manifest(new.api_version, new.kind, new.metadata), request.namespace
    )
    cluster.require_in_scope(link.record.namespace)

    # A reference that was there before is not this request's doing, whatever its flags are now.
    before = {
        (each.api_version, each.kind, each.name, each.uid)
        for each in _metadata(request.old_object).owner_references or ()
    }
    added = tuple(
        each
        for each in link.record.owners
        if (each.api_version, each.kind.kind, each.name, each.uid) not in before
    )
    if not added or not link.resource.plural:
        return []
    only_added = Vertex(link.resource, structs.replace(link.record, owners=added))
    return (await inspect_submitted(inquiry, only_added, link.record)).findings


def _removes_finalizer(request: AdmissionRequest) -> bool:
    before, after = _metadata(request.old_object), _metadata(request.object)
    return bool(set(before.finalizers or ()) - set(after.finalizers or ()))


def _metadata(manifest: _Object | None) -> ObjectMeta:
    return (manifest and manifest.metadata) or ObjectMeta()


def _messages(findings: list[Flaw]) -> list[str]:
    """The API server drops a warning that holds a control character."""
    messages = map(explain_discreetly, findings[:_MOST_MESSAGES])
    return ["".join(c if c.isprintable() else "?" for c in message) for message in messages]
