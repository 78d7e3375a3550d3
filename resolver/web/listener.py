"""The listening socket, and what it allows a client."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from resolver.kube.errors import ConfigError
from resolver.web.address import Address
from resolver.web.app import App
from resolver.web.connections import BoundedServer

_IDLE_TIMEOUT = 40
"""Seconds that a connection may stay idle, or take over its headers."""
_HANDSHAKE_TIMEOUT = 5
_DRAIN_TIMEOUT = 2
"""aiohttp waits this long for a request to finish, and then as long again before it cancels."""


@asynccontextmanager
async def listening(
    app: App, address: Address, tls: ssl.SSLContext | None
) -> AsyncIterator[Address]:
    """Serve until the block ends, then drain. Yields the address, which may have had port 0."""
    # aiohttp's own log is of malformed requests, and quotes their header lines: tokens included.
    silent = logging.Logger("aiohttp.server", logging.CRITICAL + 1)
    server = BoundedServer(
        app,
        app.busy,
        handler_cancellation=True,
        access_log=None,
        logger=silent,
        keepalive_timeout=_IDLE_TIMEOUT,
        max_line_size=32 * 1024,
        max_headers=64,
        max_field_size=32 * 1024,
    )
    with bind(address) as listener:
        runner = web.ServerRunner(server, shutdown_timeout=_DRAIN_TIMEOUT)
        await runner.setup()
        accepting = await asyncio.get_running_loop().create_server(
            server,
            sock=listener,
            ssl=tls,
            backlog=1024,
            ssl_handshake_timeout=_HANDSHAKE_TIMEOUT if tls else None,
        )
        try:
            yield Address(address.host, listener.getsockname()[1])
        finally:
            accepting.close()
            await runner.cleanup()


def bind(address: Address) -> socket.socket:
    """Raises ConfigError."""
    both_families = not address.host and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both_families or ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family, dualstack_ipv6=both_families)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise ConfigError(f"cannot listen on {address}: {cause}; see --listen") from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        # Connections inherit it: the kernel ends one whose peer has vanished, or never reads.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _IDLE_TIMEOUT * 1000)
    return listener
