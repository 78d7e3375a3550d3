"""The routes of the interface."""

from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from resolver.service import admission
from resolver.service import documents as d
from resolver.service.queries import Manifest
from resolver.web import handlers as h
from resolver.web import parameters as p
from resolver.web.openapi import schema_of
from resolver.web.route import Route


class Results(Struct):
    # Spelled out, because msgspec has no union of structs that lack a tag.
    results: list[
        Annotated[
            dict[str, Any],
            Meta(extra_json_schema={"oneOf": [schema_of(d.Answer), schema_of(d.ErrorDocument)]}),
        ]
    ]


class _Page(Struct):
    token: str | None = field(name="continue")


class PodList(_Page):
    items: list[d.PodRow]


class WorkloadList(_Page):
    items: list[d.WorkloadRow]


class FindingList(_Page):
    items: list[d.Finding]
    unchecked: list[d.Unchecked]


class DependentList(_Page):
    items: list[d.Dependent]
    object: d.Identity
    unchecked: list[d.Unchecked]


def api_routes(admit: admission.Mode | None) -> list[Route]:
    get, post = partial(Route, "GET"), partial(Route, "POST")
    routes = [
        get("/resolve", h.get_resolve, "Who controls an object", p.Resolve, reply=d.Answer),
        post("/resolve", h.post_resolve, "Resolve a batch", body=h.Batch, reply=Results),
        get("/target", h.get_target, "Whether a VPA can target it", p.Target, reply=d.Target),
        get("/pods", h.get_pods, "Pods with their workloads", p.Pods, reply=PodList),
        get("/workloads", h.get_workloads, "Workloads", p.Workloads, reply=WorkloadList),
        get("/dependents", h.get_dependents, "Preview a delete", p.Dependents, reply=DependentList),
        get("/audit", h.get_audit, "Bad references", p.Audit, reply=FindingList),
        post("/check", h.post_check, "Check a manifest", p.Scoped, Manifest, FindingList),
        get("/metrics/pods", h.get_pod_metrics, "One series per pod", p.Scoped),
        get("/status", h.get_status, "The cache's state", reply=d.ServiceStatus, needs_sync=False),
    ]
    if admit:
        webhook = post(
            "/admit",
            partial(h.post_admit, admit),
            "The check as a validating admission webhook",
            body=admission.AdmissionReview,
            reply=admission.AdmissionReply,
            public=True,
            needs_sync=False,
        )
        routes.append(webhook)
    return routes
