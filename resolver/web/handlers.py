"""From HTTP to the use cases and back."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Annotated

import msgspec
from aiohttp.web import BaseRequest, StreamResponse

from resolver import snapshot as dumps
from resolver.cache.pacing import Pace
from resolver.graph.records import Record
from resolver.service import admission, listings
from resolver.service.audit import audit, key_of
from resolver.service.check import check, manifests_of
from resolver.service.dependents import preview_delete
from resolver.service.errors import BadRequest, Refusal, TooLarge
from resolver.service.inquiry import Inquiry
from resolver.service.locate import locate_spelled
from resolver.service.paging import Rows, key_from, rows_after
from resolver.service.queries import Query, find_kind
from resolver.service.resolve import FORMS, resolve
from resolver.service.status import service_status
from resolver.service.target import check_target
from resolver.snapshot.errors import TooDeep
from resolver.web import parameters as p
from resolver.web.exchange import (
    LARGEST_BODY,
    encode,
    json_response,
    page_of,
    parameters,
    read_body,
    read_json,
    stream,
)
from resolver.web.pod_metrics import EXPOSITION, pod_series
from resolver.web.quick_response import quick_response

MOST_QUERIES = 10_000
STALE_HEADER = "Kube-Resolver-Stale"

Outcome = tuple[StreamResponse, str]
"""A response, and what the metrics call it."""


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    queries: Annotated[list[Query], msgspec.Meta(max_length=MOST_QUERIES)]


class _UndecodedBatch(msgspec.Struct, forbid_unknown_fields=True):
    """Each query is decoded by itself, so that a bad one spoils no other."""

    queries: list[msgspec.Raw]


_decode_query = msgspec.json.Decoder(Query).decode


async def get_resolve(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    try:
        asked = parameters(request, p.Resolve)
    except BadRequest as error:
        raise BadRequest(f"{error}; {FORMS}") from None
    query = Query(
        asked.pod,
        asked.uid,
        asked.kind,
        asked.name,
        asked.namespace,
        asked.api_version,
        asked.follow,
    )
    answer, status = await resolve(inquiry, query)
    return quick_response(request, answer), status


async def post_resolve(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    parameters(request, p.Parameters)
    batch = await read_json(request, _UndecodedBatch, '{"queries": [{"pod": "NAMESPACE/NAME"}]}')
    if len(batch.queries) > MOST_QUERIES:
        raise TooLarge(f"a batch may hold at most {MOST_QUERIES} queries")

    async def parts() -> AsyncIterator[bytes]:
        separator = b""
        yield b'{"results":['
        async for raw in Pace().over(batch.queries):
            try:
                result, _ = await resolve(inquiry, _decode_query(raw))
            except Refusal as refusal:
                result = encode(refusal.document())
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                result = encode(BadRequest(f"{str(error)[:200]}; {FORMS}").document())
            yield separator + result
            separator = b","
        yield b"]}"

    return await stream(request, parts()), "ok"


async def get_target(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Target)
    target = await check_target(inquiry, asked.kind, asked.name, asked.namespace, asked.api_version)
    return json_response(target), "ok"


async def get_pods(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Pods)
    namespace, after = await listings.open_listing(inquiry, asked.namespace), key_from(asked.token)
    pods: Iterable[Record]
    if asked.kind and asked.name:
        resource = await find_kind(inquiry, asked.kind, asked.api_version)
        pods = await listings.pods_below(inquiry, resource, asked.name, namespace, after)
    elif asked.kind or asked.name:
        raise BadRequest("kind and name go together, as in kind=Deployment&name=web")
    else:
        pods = listings.pods_in(inquiry.cluster, namespace, after)
    return await _list(request, inquiry, asked, listings.pod_rows(inquiry, pods, asked.status))


async def get_workloads(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Workloads)
    namespace, after = await listings.open_listing(inquiry, asked.namespace), key_from(asked.token)
    resource = await find_kind(inquiry, asked.kind, asked.api_version) if asked.kind else None
    wanted = listings.WorkloadFilter(resource, asked.q, asked.idle)
    rows = listings.workload_rows(inquiry, namespace, wanted, after)
    return await _list(request, inquiry, asked, rows)


async def get_dependents(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Dependents)
    after = key_from(asked.token)
    located = await locate_spelled(
        inquiry, asked.kind, asked.name, asked.namespace, asked.api_version
    )
    preview = await preview_delete(inquiry, located)
    rows = rows_after(preview.rows, after)
    return await _list(
        request, inquiry, asked, rows, object=preview.object, unchecked=preview.unchecked
    )


async def get_audit(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Audit)
    namespace, after = await listings.open_listing(inquiry, asked.namespace), key_from(asked.token)
    report = await audit(inquiry, namespace, asked.uid)
    findings = (
        (key_of(each), each)
        for each in report.findings
        if asked.reason in (None, each.reason) and asked.severity in (None, each.severity)
    )
    rows = rows_after(findings, after)
    return await _list(request, inquiry, asked, rows, unchecked=report.unchecked)


async def post_check(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    asked = parameters(request, p.Scoped)
    body = await read_body(request)
    try:
        # In a thread, because megabytes of YAML take seconds.
        manifests = await asyncio.to_thread(
            lambda: manifests_of(dumps.read_bytes(body, "the body", LARGEST_BODY))
        )
    except dumps.InputError as error:
        is_size = isinstance(error, dumps.InputTooLarge) and not isinstance(error, TooDeep)
        raise (TooLarge if is_size else BadRequest)(str(error)) from None
    report = await check(inquiry, manifests, asked.namespace)
    rows = Pace().over(((), each) for each in report.findings)
    return await _list(request, inquiry, p.Paged(), rows, unchecked=report.unchecked)


async def post_admit(mode: admission.Mode, request: BaseRequest, inquiry: Inquiry) -> Outcome:
    review = await read_json(request, admission.AdmissionReview, "an AdmissionReview")
    reply = await admission.admit(inquiry.cluster, review.request, mode)
    if not reply.response.allowed:
        return json_response(reply), "denied"
    return json_response(reply), "warned" if reply.response.warnings else "ok"


async def get_pod_metrics(request: BaseRequest, inquiry: Inquiry) -> Outcome:
    namespace = await listings.open_listing(inquiry, parameters(request, p.Scoped).namespace)
    # A moment without its owner would leave a second series behind for each pod.
    pods = listings.placed(
        inquiry, listings.pods_in(inquiry.cluster, namespace), through_cascade=True
    )
    return await stream(request, pod_series(pods), EXPOSITION), "ok"


async def get_status(_: BaseRequest, inquiry: Inquiry) -> Outcome:
    return json_response(await service_status(inquiry)), "ok"


async def _list(
    request: BaseRequest, inquiry: Inquiry, asked: p.Paged, rows: Rows[object], **more: object
) -> Outcome:
    stale = inquiry.cluster.store.is_stale(asked.namespace or "")
    headers = {STALE_HEADER: "true" if stale else "false"}
    return await stream(request, page_of(rows, asked.limit or None, **more), headers=headers), "ok"
