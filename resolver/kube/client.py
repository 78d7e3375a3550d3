"""Authenticated requests with deadlines, and a heartbeat that finds silent connections."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
import msgspec
from aiohttp.http import HttpProcessingError
from kubernetes_asyncio.client.rest import RESTClientObject

from resolver import __version__
from resolver.kube.credentials import Credential, Credentials
from resolver.kube.errors import (
    ApiError,
    CredentialsFailed,
    Status,
    Undecodable,
    Unreachable,
    error_from,
)
from resolver.kube.protobuf import PROTOBUF, decode_status

JSON = "application/json"
AGGREGATED_DISCOVERY = ",".join(
    [
        f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
        f"{JSON};g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList",
        JSON,
    ]
)

_CHUNK = 256 * 1024
_LARGEST_BODY = 1024**3
_HEARTBEAT_INTERVAL = 8
_HEARTBEAT_TIMEOUT = 5


class Reply:
    """One request in flight, with a deadline that its reader moves as data arrives."""

    response: aiohttp.ClientResponse

    def __init__(self, deadline: asyncio.Timeout) -> None:
        self._deadline = deadline
        self._loop = asyncio.get_running_loop()
        self.heard_at = self._loop.time()

    def allow(self, seconds: float) -> None:
        if not self._deadline.expired():
            self._deadline.reschedule(self._loop.time() + seconds)

    async def chunk(self) -> bytes:
        """The next bytes, few enough to decode without holding up other tasks; b"" at the end."""
        await asyncio.sleep(0)  # A read from a full buffer would not yield by itself.
        data = await self.response.content.read(_CHUNK)
        self.heard_at = self._loop.time()
        return data

    async def body(self) -> bytearray:
        body = bytearray()
        while data := await self.chunk():
            body += data
            if len(body) > _LARGEST_BODY:
                raise Undecodable("the API server sent a reply of over 1 GiB")
        return body

    def keep_alive(self) -> None:
        """Have the kernel notice a peer that has vanished, and NAT devices keep the route."""
        connection = self.response.connection
        if connection and connection.transport:
            with suppress(AttributeError, OSError):  # Not every platform has each option.
                sock = connection.transport.get_extra_info("socket")
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 5)
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 2)
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, 3)


class _Pool:
    """Connections made with one set of certificates. Once replaced, it closes when idle."""

    def __init__(self, identity: Credential) -> None:
        try:
            self.rest: Any = RESTClientObject(identity.configuration)
        except OSError as error:
            raise CredentialsFailed(f"cannot load the kubeconfig's certificates: {error}") from None
        self.tls_material = identity.tls_material
        self.requests = 0


class RestClient:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._pool: _Pool | None = None
        self._in_flight: set[Reply] = set()
        self.server: str = credentials.context.cluster["server"].rstrip("/")
        self.outage: Unreachable | None = None
        """Set from a failed heartbeat until the next reply of any kind."""

    async def verify(self) -> None:
        """Fail now, with CredentialsFailed, on what would fail every request."""
        await self._pool_for(await self._credentials.current())

    async def close(self) -> None:
        await self._replace_pool(None)

    @asynccontextmanager
    async def request(
        self,
        path: str,
        query: Mapping[str, str] | None = None,
        *,
        seconds: float,
        accept: str = JSON,
        headers: Mapping[str, str] | None = None,
        body: object = None,
    ) -> AsyncIterator[Reply]:
        """GET `path`, or POST a review `body`. Every failure comes out as an ApiError."""
        headers = {
            "Accept": accept,
            # Some aiohttp versions silently cut a stream of several gzip members short.
            "Accept-Encoding": "identity",
            "User-Agent": f"kube-resolver/{__version__}",
            **(headers or {}),
        }
        async with self._guarded(seconds) as reply:
            identity = await self._credentials.current()
            async with self._send(identity, path, query, headers, body) as reply.response:
                rejected = reply.response.status == 401
                renewed = await self._credentials.current(identity) if rejected else identity
                if renewed is identity:
                    yield await _checked(reply)
                    return
            async with self._send(renewed, path, query, headers, body) as reply.response:
                yield await _checked(reply)

    async def fetch(self, path: str, *, seconds: float, **options: Any) -> bytearray:
        async with self.request(path, seconds=seconds, **options) as reply:
            return await reply.body()

    async def heartbeat(self, on_discovery: Callable[[bool], None] | None = None) -> None:
        """Run forever. A quiet watch and a dead one look alike, so ask on another connection.

        That connection is long-lived, like the watches: what silently drops them drops it too.
        It asks for the API groups, so that discovery needs no polling of its own: `on_discovery`
        hears after each answer whether they may have changed since the one before.
        """
        probe = RestClient(self._credentials)
        loop = asyncio.get_running_loop()
        etag = ""
        try:
            while True:
                asked_at = loop.time()
                try:
                    changed, etag = await probe._groups_changed(etag)
                except Unreachable as error:
                    await self._cut_silent(asked_at, error)
                except ApiError:
                    self.outage = None  # A refusal is a sign of life too.
                else:
                    self.outage = None
                    if on_discovery:
                        on_discovery(changed)
                await asyncio.sleep(1 if self.outage else _HEARTBEAT_INTERVAL)
        finally:
            await probe.close()

    async def _groups_changed(self, etag: str) -> tuple[bool, str]:
        headers = {"If-None-Match": etag} if etag else {}
        async with self.request(
            "/apis", accept=AGGREGATED_DISCOVERY, headers=headers, seconds=_HEARTBEAT_TIMEOUT
        ) as reply:
            if reply.response.status == 304:
                return False, etag
            while await reply.chunk():  # An unread body would cost the connection.
                reply.allow(_HEARTBEAT_TIMEOUT)
            return True, reply.response.headers.get("ETag", "")

    async def _cut_silent(self, since: float, error: Unreachable) -> None:
        self.outage = error
        for reply in self._in_flight:
            if reply.heard_at <= since:
                reply.allow(0)
        await self._replace_pool(None)  # Its idle connections are as dead as the busy ones.

    @asynccontextmanager
    async def _guarded(self, seconds: float) -> AsyncIterator[Reply]:
        try:
            async with asyncio.timeout(seconds) as deadline:
                reply = Reply(deadline)
                self._in_flight.add(reply)
                try:
                    yield reply
                finally:
                    self._in_flight.discard(reply)
        except TimeoutError:
            raise Unreachable(f"the API server at {self.server} did not answer in time") from None
        except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise Unreachable(f"cannot reach the API server at {self.server}: {cause}") from None

    @asynccontextmanager
    async def _send(
        self,
        identity: Credential,
        path: str,
        query: Mapping[str, str] | None,
        headers: dict[str, str],
        body: object,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if identity.authorization:
            headers = headers | {"Authorization": identity.authorization}
        pool = await self._pool_for(identity)
        pool.requests += 1
        try:
            method = "GET" if body is None else "POST"
            async with await pool.rest.request(
                method, self.server + path, query, headers, body, _preload_content=False
            ) as response:
                self.outage = None
                yield response
        finally:
            pool.requests -= 1
            if pool is not self._pool and not pool.requests:
                await pool.rest.close()

    async def _pool_for(self, identity: Credential) -> _Pool:
        pool = self._pool
        if pool is None or pool.tls_material != identity.tls_material:
            pool = _Pool(identity)
            await self._replace_pool(pool)
        return pool

    async def _replace_pool(self, pool: _Pool | None) -> None:
        old, self._pool = self._pool, pool
        if old and not old.requests:
            await old.rest.close()


async def _checked(reply: Reply) -> Reply:
    response = reply.response
    if response.status < 400:
        return reply
    body = bytes(await reply.body())
    try:
        if response.content_type == PROTOBUF:
            status = decode_status(body)
        else:
            status = msgspec.json.decode(body, type=Status)
    except (Undecodable, ValueError, RecursionError):
        status = Status(message=body[:200].decode(errors="replace"))  # A 429 is plain text.
    status.code = response.status
    retry_after = response.headers.get("Retry-After", "")
    raise error_from(status, float(retry_after) if retry_after.isdecimal() else 0)
