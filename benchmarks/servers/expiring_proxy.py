"""A proxy that makes its client list pods again. Arguments: PORT API_SERVER_URL CERTIFICATE.

Restarting the API server would do that too, but would take the CPU that is being measured.
"""

import asyncio
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

import aiohttp
import uvloop
from aiohttp import web

_PODS = "/api/v1/pods"
_EXPIRED = {"kind": "Status", "apiVersion": "v1", "reason": "Expired", "code": 410}


class ExpiringProxy:
    def __init__(self, upstream: str, certificate: Path) -> None:
        self._upstream = upstream
        self._trust = ssl.create_default_context(cafile=certificate)
        self._pod_watch: aiohttp.ClientResponse | None = None
        self._expired = False
        self._listing = asyncio.Event()

    async def connect(self, app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._trust),
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=2**20,
        ) as self._session:
            yield

    async def expire(self, request: web.Request) -> web.Response:
        """End the pod watch, refuse the next, and reply when the relist begins."""
        self._expired = True
        self._listing.clear()
        if self._pod_watch:
            self._pod_watch.close()
        await self._listing.wait()
        return web.json_response({})

    async def forward(self, request: web.Request) -> web.StreamResponse:
        watches_pods = request.path == _PODS and "watch" in request.query
        if watches_pods and self._expired:
            return web.json_response(_EXPIRED, status=410)
        if request.path == _PODS and not watches_pods and request.query.get("limit") != "1":
            self._expired = False
            self._listing.set()

        passed = ("Accept", "Accept-Encoding", "Authorization")
        headers = {name: request.headers[name] for name in passed if name in request.headers}
        async with self._session.get(self._upstream + request.raw_path, headers=headers) as reply:
            if watches_pods:
                self._pod_watch = reply
            response = web.StreamResponse(status=reply.status)
            response.headers["Content-Type"] = reply.headers["Content-Type"]
            with suppress(aiohttp.ClientError, ConnectionError):
                await response.prepare(request)
                async for chunk in reply.content.iter_any():
                    await response.write(chunk)
            return response


def main(port: int, upstream: str, certificate: Path) -> None:
    proxy = ExpiringProxy(upstream, certificate)
    app = web.Application()
    app.cleanup_ctx.append(proxy.connect)
    app.router.add_post("/expire", proxy.expire)
    app.router.add_get("/{path:.*}", proxy.forward)
    # With the API server's own certificate, the service pays for TLS as it always does.
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    web.run_app(
        app,
        host="127.0.0.1",
        port=port,
        ssl_context=tls,
        access_log=None,
        handler_cancellation=True,  # Or the watches of earlier runs would fill the pool.
        loop=uvloop.new_event_loop(),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
