"""The listening socket, and what it allows a client."""

import logging
import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from resolver.kube.errors import ConfigError
from resolver.web.address import Address
from resolver.web.app import App

_IDLE_TIMEOUT = 40
"""Seconds that a connection may stay idle, or take over its headers."""
_DRAIN_TIMEOUT = 2
"""aiohttp waits this long for a request to finish, and then as long again before it cancels."""


@asynccontextmanager
async def listening(
    app: App, address: Address, tls: ssl.SSLContext | None
) -> AsyncIterator[Address]:
    """Serve until the block ends, then drain. Yields the address, which may have had port 0."""
    # aiohttp's own log is of malformed requests, and quotes their header lines: tokens included.
    silent = logging.Logger("aiohttp.server", logging.CRITICAL + 1)
    server = web.Server(
        app,
        handler_cancellation=True,
        access_log=None,
        logger=silent,
        keepalive_timeout=_IDLE_TIMEOUT,
        max_line_size=32 * 1024,
        max_field_size=32 * 1024,
    )
    runner = web.ServerRunner(server, shutdown_timeout=_DRAIN_TIMEOUT)
    await runner.setup()
    try:
        site = web.TCPSite(
            runner, address.host or None, address.port, ssl_context=tls, backlog=1024
        )
        try:
            await site.start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise ConfigError(f"cannot listen on {address}: {cause}; see --listen") from None
        yield Address(address.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()
