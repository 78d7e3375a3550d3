"""What `Client` does about a service that is busy, silent, gone, newer or something else."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from resolver import Client, NotFound, ResolverError
from resolver.sandbox.process import free_ports
from tests.support.scripted import reply

STATUS = {
    "ready": True,
    "stale": False,
    "message": None,
    "version": "9",
    "source": "cluster",
    "kinds": [],
}
MISS = {"error": "not_found", "message": "not in the cache", "confirmed": False}
AGAIN = {"Retry-After": "0"}


@asynccontextmanager
async def client_of(*replies, **options):
    """Each request gets the next reply, and after the last, silence."""
    requests, remaining = [], list(replies)

    async def handle(request):
        requests.append(request)
        return remaining.pop(0) if remaining else await asyncio.Future()

    async with (
        RawTestServer(handle) as server,
        Client(str(server.make_url("")), **options) as client,
    ):
        yield client, requests


async def test_it_rereads_its_token_and_ignores_fields_that_it_does_not_know(tmp_path):
    token = tmp_path / "token"
    async with client_of(reply(STATUS), reply(STATUS | {"new": [1]}), token_file=token) as (
        client,
        sent,
    ):
        for text in ("first\n", "\ufeffsecond\r\n"):
            token.write_text(text)
            assert (await client.status()).version == "9"

    assert [each.headers["Authorization"] for each in sent] == ["Bearer first", "Bearer second"]


async def test_it_asks_again_when_told_to():
    busy = reply({"error": "unavailable", "message": "busy"}, 503, **AGAIN)
    async with client_of(
        busy, reply(MISS, 404, **AGAIN), reply(MISS | {"confirmed": True}, 404)
    ) as (client, sent):
        with pytest.raises(NotFound) as miss:
            await client.resolve("a/b")

    assert (miss.value.confirmed, len(sent)) == (True, 3)


async def test_it_does_not_wait_for_longer_than_its_timeout():
    async with client_of(reply(MISS, 404, **{"Retry-After": "60"}), timeout=30) as (client, _):
        with pytest.raises(NotFound) as miss:
            await client.resolve("a/b")

    assert (miss.value.confirmed, miss.value.retry_after) == (False, 60)


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([], "did not answer within"),
        ([lambda: reply(b"<html>", 502, "text/html")], "answered 502"),
        ([lambda: reply(b"<html>")], "not a document"),
        ([lambda: reply(b"", 302, Location="/elsewhere")], "answered 302"),
        ([lambda: reply({"items": [], "continue": "x"})] * 2, "same page twice"),
    ],
)
async def test_what_is_not_an_answer_is_unavailable(replies, cause):
    timeout = 30 if replies else 0.05
    async with client_of(*(each() for each in replies), timeout=timeout) as (client, _):
        with pytest.raises(ResolverError, match=cause) as failure:
            await client.pods()

    assert failure.value.code == "unavailable"


async def test_a_dead_server_is_unavailable():
    async with Client(f"http://127.0.0.1:{free_ports(1)[0]}", token="s3cret") as client:
        for asking in (client.status(), anext(client.watch_pods())):
            with pytest.raises(ResolverError, match="cannot reach") as failure:
                await asking
            assert (failure.value.code, "s3cret" in failure.value.message) == ("unavailable", False)


async def test_after_a_broken_stream_it_yields_only_the_difference():
    def stream(*lines):
        return web.Response(
            body=b"".join(json.dumps({"type": t, "object": o}).encode() + b"\n" for t, o in lines)
        )

    def added(name, pods=1):
        named = {"namespace": "a", "apiVersion": "v1", "kind": "K", "name": name, "uid": name}
        return "ADDED", named | {"pods": pods, "rootKind": None, "rootName": None}

    synced = ("SYNCED", {"stale": False})
    connections = (
        stream(added("same"), added("gone"), added("grown"), synced, ("FUTURE", {})),
        stream(added("half-sent")),
        stream(("ERROR", {"error": "unauthenticated", "message": "the token has expired"})),
        stream(added("same"), added("grown", 2), added("new"), synced),
        reply({"error": "forbidden", "message": "no"}, 403),
    )
    seen = []

    async def follow(client):
        async for event in client.watch_workloads():
            seen.append((event.type, getattr(event.object, "name", None) or event.object.stale))

    async with client_of(*connections) as (client, _):
        with pytest.raises(ResolverError, match="no"):
            await follow(client)

    assert seen[3:] == [
        ("SYNCED", False),
        ("STATUS", True),
        ("DELETED", "gone"),
        ("MODIFIED", "grown"),
        ("ADDED", "new"),
        ("STATUS", False),
        ("STATUS", True),
    ]
