"""One request's way through the service: host check, route, token, readiness, errors, metrics."""

import time
from dataclasses import replace
from functools import cached_property, lru_cache

import structlog
from aiohttp import web

from resolver.service import admission
from resolver.service.cluster import Cluster
from resolver.service.documents import ErrorCode, ErrorDocument
from resolver.service.errors import Denied, NotReady, Refusal
from resolver.service.inquiry import Inquiry
from resolver.web.address import is_loopback, split_host
from resolver.web.auth import Authenticator
from resolver.web.exchange import json_response
from resolver.web.handlers import Outcome
from resolver.web.metrics import Metrics
from resolver.web.openapi import describe
from resolver.web.page import page_routes
from resolver.web.pod_metrics import EXPOSITION
from resolver.web.route import Route
from resolver.web.routes import api_routes

log = structlog.get_logger()

_STATUS: dict[ErrorCode, int] = {
    "bad_request": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "not_found": 404,
    "out_of_scope": 404,
    "ambiguous": 409,
    "too_large": 413,
    "internal": 500,
    "not_ready": 503,
    "unavailable": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class App:
    """Every path is fixed, so routing is one dict look-up and no middleware is needed."""

    def __init__(
        self,
        cluster: Cluster,
        *,
        authenticator: Authenticator | None,
        admit: admission.Mode | None,
        loopback_hosts_only: bool,
    ) -> None:
        self._cluster = cluster
        self._authenticator = authenticator
        self._loopback_hosts_only = loopback_hosts_only
        self._metrics = Metrics(cluster)
        self.draining = False
        alive = "Whether the process is alive"
        routes = [
            *api_routes(admit),
            *page_routes(),
            Route("GET", "/metrics", self._get_metrics, "The service's metrics", needs_sync=False),
            Route("GET", "/livez", self._get_live, alive, public=True, needs_sync=False),
            Route("GET", "/healthz", self._get_live, alive, public=True, needs_sync=False),
            Route("GET", "/readyz", self._get_ready, "Whether it has synced", public=True),
            Route("GET", "/openapi.json", self._get_openapi, public=True, needs_sync=False),
        ]
        # For health checkers. The other routes stream, and would send a body even to a HEAD.
        heads = [each for each in routes if each.public and each.method == "GET"]
        routes += [replace(each, method="HEAD", summary="") for each in heads]
        self._routes = {(route.method, route.path): route for route in routes}

    async def __call__(self, request: web.BaseRequest) -> web.StreamResponse:
        began = time.perf_counter()
        path = request.rel_url.raw_path
        route = self._routes.get((request.method, path))
        try:
            if self._loopback_hosts_only and not _is_local(request.headers.get("Host", "")):
                # Or any web page could reach this port under a name of its own: DNS rebinding.
                raise Denied("without --auth, only localhost or a loopback address may be the Host")
            if route is None:
                response, outcome = self._no_route(path)
            else:
                caller = None
                if self._authenticator and not route.public:
                    header = request.headers.get("Authorization", "")
                    caller = await self._authenticator.authenticate(header)
                if route.needs_sync:
                    self._cluster.require_ready()
                response, outcome = await route.handler(request, Inquiry(self._cluster, caller))
        except Exception as error:
            response, outcome = _failure(request, error)
        self._metrics.observe(path if route else "other", outcome, time.perf_counter() - began)
        return response

    def _no_route(self, path: str) -> Outcome:
        methods = ", ".join(method for method, each in self._routes if each == path)
        if methods:
            document = ErrorDocument("bad_request", f"{path} takes {methods}")
            return json_response(document, 405, {"Allow": methods}), document.error
        document = ErrorDocument("not_found", "there is no such route; see /openapi.json")
        return json_response(document, 404), document.error

    async def _get_live(self, _request: web.BaseRequest, _: Inquiry) -> Outcome:
        return web.Response(text="ok\n"), "ok"

    async def _get_ready(self, _request: web.BaseRequest, _: Inquiry) -> Outcome:
        if self.draining:
            raise NotReady("shutting down")
        return web.Response(text="ok\n"), "ok"

    async def _get_metrics(self, _request: web.BaseRequest, _: Inquiry) -> Outcome:
        body = await self._metrics.scrape()
        return web.Response(body=body, headers={"Content-Type": EXPOSITION}), "ok"

    async def _get_openapi(self, _request: web.BaseRequest, _: Inquiry) -> Outcome:
        return json_response(self._openapi), "ok"

    @cached_property
    def _openapi(self) -> object:
        return describe(list(self._routes.values()))


@lru_cache(maxsize=64)
def _is_local(host_header: str) -> bool:
    return not host_header or is_loopback(split_host(host_header)[0])


def _failure(request: web.BaseRequest, error: Exception) -> Outcome:
    if isinstance(error, Refusal):
        document = error.document()
    elif isinstance(error, TimeoutError | ConnectionError):
        document = ErrorDocument("bad_request", "the client stopped reading")
    else:
        log.error("request failed", route=request.rel_url.raw_path, exc_info=error)
        document = ErrorDocument("internal", "kube-resolver failed; its log has the cause")
    if request.writer.output_size and request.transport:
        # Part of a 200 is out. Only a broken connection can still say that it is not whole.
        request.transport.abort()
    status = _STATUS[document.error]
    return json_response(document, status, _HEADERS.get(status)), document.error
