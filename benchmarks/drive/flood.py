"""Many heavy requests at once, from a process of their own so that no timing waits for them."""

import asyncio
import io
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import aiohttp
import uvloop

ANSWERED, WRONG = "answered", "wrong:"


class Burst(NamedTuple):
    callers: int
    path: str
    body: bytes | None = None
    """Makes it a POST."""


def flood(url: str, bursts: list[Burst], seconds: float) -> Counter[str]:
    """Each caller asks once, and hangs up after `seconds`. Counts how the replies began."""
    outcomes: Counter[str] = Counter()

    async def ask(session: aiohttp.ClientSession, burst: Burst) -> None:
        method = "GET" if burst.body is None else "POST"
        body = burst.body and io.BytesIO(burst.body)
        try:
            async with session.request(method, burst.path, data=body) as response:
                outcomes[await _outcome(response)] += 1
                while await response.content.readany():
                    pass
        except aiohttp.ClientError:  # A refusal may close the connection in the middle of a body.
            outcomes["cut off"] += 1

    async def ask_all() -> None:
        connector = aiohttp.TCPConnector(limit=0)
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        async with aiohttp.ClientSession(url, connector=connector, headers=headers) as session:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds), asyncio.TaskGroup() as tasks:
                    for turn in range(max(each.callers for each in bursts)):
                        for burst in (each for each in bursts if turn < each.callers):
                            tasks.create_task(ask(session, burst))

    uvloop.run(ask_all())
    return outcomes


async def _outcome(response: aiohttp.ClientResponse) -> str:
    if response.status == 200:
        return ANSWERED
    if response.status == 503 and "Retry-After" in response.headers:
        return "told to retry"
    return f"{WRONG} {response.url.path} gave {response.status}: {(await response.text())[:300]}"
