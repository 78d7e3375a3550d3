"""The floor for throughput: the cheapest reply that aiohttp's low-level server can give.

Arguments: PORT BODY_SIZE. There is no router, and the response's bytes are formatted once.
"""

import asyncio
import gc
import sys
from email.utils import formatdate

import uvloop
from aiohttp import web

_HEAD = (
    "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nDate: {}\r\nContent-Length: {}\r\n\r\n"
)


class _AlreadySent(web.StreamResponse):
    @property
    def keep_alive(self) -> bool:
        return True

    async def prepare(self, request: web.BaseRequest) -> None:
        """The handler has written it all."""

    async def write_eof(self, data: bytes = b"") -> None:
        """The handler has written it all."""


async def main(port: int, size: int) -> None:
    reply = _HEAD.format(formatdate(usegmt=True), size).encode() + b" " * size
    sent = _AlreadySent()

    async def constant(request: web.BaseRequest) -> web.StreamResponse:
        assert request.transport is not None
        request.transport.write(reply)
        return sent

    runner = web.ServerRunner(web.Server(constant, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    gc.freeze()
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(main(*map(int, sys.argv[1:])))
