"""The floor for throughput: an aiohttp handler that does nothing. Arguments: PORT BODY_SIZE."""

import sys

import uvloop
from aiohttp import web


def main(port: int, size: int) -> None:
    body = b" " * size

    async def constant(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type="application/json")

    app = web.Application()
    app.router.add_get("/resolve", constant)
    web.run_app(app, host="127.0.0.1", port=port, access_log=None, loop=uvloop.new_event_loop())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
