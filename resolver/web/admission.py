"""The ownership check as a validating admission webhook."""

import asyncio
from typing import Literal

from aiohttp.web import BaseRequest
from msgspec import Struct

from resolver.cluster.caller import Caller
from resolver.graph.findings import Flaw, severity_of
from resolver.graph.messages import explain_discreetly
from resolver.in_process import Resolver
from resolver.kube.metadata import ObjectMeta
from resolver.model.errors import ResolverError
from resolver.queries.manifests import Manifest, check_metadata_size
from resolver.web.exchange import Outcome, decode, json_response, read_body

AdmissionMode = Literal["warn", "deny"]

_READ_TIMEOUT = 1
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


async def admit(
    resolver: Resolver, mode: AdmissionMode, http: BaseRequest, caller: Caller
) -> Outcome:
    """Allows whenever it is unsure or slow. Denies only in `deny` mode, and on a proven fault."""
    body = await read_body(http)
    check_metadata_size(body)
    request = decode(body, AdmissionReview, "an AdmissionReview").request
    try:
        async with asyncio.timeout(_DEADLINE):
            findings = await _findings(resolver, request, Caller(("admission", caller.flow)))
    except (ResolverError, TimeoutError):
        findings = []
    faults = [each for each in findings if severity_of(each.reason) == "error"]
    if faults and mode == "deny" and not _removes_finalizer(request):
        status = AdmissionStatus(403, " ".join(_messages(faults)))
        response = AdmissionResponse(request.uid, allowed=False, status=status)
        return json_response(AdmissionReply(response)), "denied"
    response = AdmissionResponse(request.uid, True, _messages(findings))
    return json_response(AdmissionReply(response)), "warned" if findings else "ok"


async def _findings(resolver: Resolver, request: AdmissionRequest, caller: Caller) -> list[Flaw]:
    new = request.object
    if request.operation not in ("CREATE", "UPDATE") or not new or not new.metadata:
        return []
    manifest, old = Manifest(new.api_version, new.kind, new.metadata), _metadata(request.old_object)
    return await resolver.check_write(manifest, old, request.namespace, caller, _READ_TIMEOUT)


def _removes_finalizer(request: AdmissionRequest) -> bool:
    before, after = _metadata(request.old_object), _metadata(request.object)
    return bool(set(before.finalizers or ()) - set(after.finalizers or ()))


def _metadata(manifest: _Object | None) -> ObjectMeta:
    return (manifest and manifest.metadata) or ObjectMeta()


def _messages(findings: list[Flaw]) -> list[str]:
    """The API server drops a warning that holds a control character."""
    messages = map(explain_discreetly, findings[:_MOST_MESSAGES])
    return ["".join(c if c.isprintable() else "?" for c in message) for message in messages]
