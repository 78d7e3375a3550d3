"""A scripted API server, for sizes and rates beyond the real one. Arguments: PORT PODS.

It serves discovery, protobuf lists and watches of the standard shape, without TLS. A POST to
/update or /replace with {"pods": N} sends events down the pod watch as fast as they are read.
Lists always show the cluster as it was before any event.
"""

import asyncio
import sys
from collections.abc import Iterator
from itertools import islice

import uvloop
from aiohttp import web

from benchmarks.cluster import protobuf
from benchmarks.cluster.shapes import DEPLOYMENT, POD, REPLICA_SET, Kind, Member, Shape

_PROTOBUF = "application/vnd.kubernetes.protobuf"
_KINDS = (
    POD,
    REPLICA_SET,
    DEPLOYMENT,
    Kind("v1", "ReplicationController", "replicationcontrollers"),
    Kind("apps/v1", "StatefulSet", "statefulsets"),
    Kind("apps/v1", "DaemonSet", "daemonsets"),
    Kind("batch/v1", "Job", "jobs"),
    Kind("batch/v1", "CronJob", "cronjobs"),
)


class ScriptedServer:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._lists = {
            kind.path: protobuf.List(kind, shape.members(kind) if kind in shape.counts else ())
            for kind in _KINDS
        }
        self._version = 1
        self._oldest_pod = 0
        self._pod_watch: web.StreamResponse | None = None
        self._watched = asyncio.Event()

    async def collection(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": _PROTOBUF})
        await response.prepare(request)
        if "watch" in request.query:
            if request.path == POD.path:
                self._pod_watch = response
                self._watched.set()
            await asyncio.sleep(int(request.query["timeoutSeconds"]))
            if self._pod_watch is response:
                self._watched.clear()
            return response

        for chunk in self._lists[request.path].chunks():
            await response.write(chunk)
            await asyncio.sleep(0)
        return response

    async def update(self, request: web.Request) -> web.Response:
        """Modify pods without touching their ownership, as a kubelet does."""
        numbers = range((await request.json())["pods"])
        pods = (self._shape.pod(self._oldest_pod + n % self._shape.pods) for n in numbers)
        return await self._send(("MODIFIED", pod) for pod in pods)

    async def replace(self, request: web.Request) -> web.Response:
        """Replace the oldest pods, with two events each."""

        def events(count: int) -> Iterator[tuple[str, Member]]:
            for _ in range(count):
                yield "DELETED", self._shape.pod(self._oldest_pod)
                yield "ADDED", self._shape.pod(self._oldest_pod + self._shape.pods)
                self._oldest_pod += 1

        return await self._send(events((await request.json())["pods"]))

    async def _send(self, events: Iterator[tuple[str, Member]]) -> web.Response:
        while batch := list(islice(events, 128)):
            await self._watched.wait()
            assert self._pod_watch is not None
            numbered = enumerate(batch, self._version + 1)
            frames = (protobuf.watch_frame(event, pod, n) for n, (event, pod) in numbered)
            self._version += len(batch)
            await self._pod_watch.write(b"".join(frames))
            await asyncio.sleep(0)
        return web.json_response({})


async def _discovery(request: web.Request) -> web.Response:
    groups: dict[str, list[object]] = {}
    for kind in _KINDS:
        if kind.path.startswith(f"{request.path}/"):
            scalable = kind.name not in ("Pod", "DaemonSet", "Job", "CronJob")
            resource = {
                "resource": kind.plural,
                "singularResource": kind.name.lower(),
                "responseKind": {"kind": kind.name},
                "scope": "Namespaced",
                "verbs": ["get", "list", "watch"],
                "subresources": [{"subresource": "scale"}] if scalable else [],
            }
            groups.setdefault(kind.api_version.rpartition("/")[0], []).append(resource)
    items = [
        {"metadata": {"name": group}, "versions": [{"version": "v1", "resources": resources}]}
        for group, resources in groups.items()
    ]
    return web.json_response({"kind": "APIGroupDiscoveryList", "items": items})


async def _version(request: web.Request) -> web.Response:
    return web.json_response({"gitVersion": "scripted"})


def main(port: int, pods: int) -> None:
    server = ScriptedServer(Shape.standard(pods))
    app = web.Application()
    app.add_routes(web.get(kind.path, server.collection) for kind in _KINDS)
    app.add_routes(
        [
            web.get("/api", _discovery),
            web.get("/apis", _discovery),
            web.get("/version", _version),
            web.post("/update", server.update),
            web.post("/replace", server.replace),
        ]
    )
    web.run_app(app, host="127.0.0.1", port=port, access_log=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
