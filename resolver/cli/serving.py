"""Wires the service together and runs it until a signal."""

import asyncio
import gc
import re
import signal
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import structlog
import uvloop

from resolver import __version__
from resolver.cli.failure import Failure
from resolver.cli.options import Admit, Auth, Origin
from resolver.cli.sources import open_source
from resolver.graph.kinds import NODE, RestMapper
from resolver.kube.api import Api
from resolver.kube.reviews import Reviews
from resolver.service.cluster import Cluster
from resolver.service.settings import Settings
from resolver.web.address import Address, is_loopback
from resolver.web.app import App
from resolver.web.auth import Authenticator
from resolver.web.listener import listening
from resolver.web.tls import RotatingCertificate

log = structlog.get_logger()

_LONGEST_SHUTDOWN_DELAY = 5
_NAMESPACE = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True)
class Front:
    """How the service faces its callers."""

    address: Address
    auth: Auth | None = None
    admit: Admit | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    shutdown_delay: float = 0


def serve(
    origin: Origin,
    settings: Settings,
    front: Front,
    on_ready: Callable[[Address], None] | None = None,
) -> None:
    validate(origin, settings, front)
    # What the imports made lives for ever. Scanning it would only pause requests.
    gc.freeze()
    uvloop.run(_serve(origin, settings, front, on_ready))


def validate(origin: Origin, settings: Settings, front: Front) -> None:
    if front.auth is None and not is_loopback(front.address.host):
        raise Failure(
            f"{front.address} is beyond loopback, where anyone could read the names of all "
            "workloads; choose --auth kubernetes, or --auth none to allow that"
        )
    if front.auth == Auth.KUBERNETES and origin.snapshot:
        raise Failure("--auth kubernetes needs a cluster to check tokens, and --snapshot has none")
    if bool(front.tls_cert) != bool(front.tls_key):
        raise Failure("--tls-cert and --tls-key go together")
    if front.shutdown_delay > _LONGEST_SHUTDOWN_DELAY:
        raise Failure(f"--shutdown-delay may be at most {_LONGEST_SHUTDOWN_DELAY}s")
    for namespace in settings.namespaces:
        if not _NAMESPACE.fullmatch(namespace):
            raise Failure(f"--namespace {namespace!r} is not a valid namespace name")
    if any(NODE in RestMapper().spelled(kind) for kind in settings.watch + settings.expect_owner):
        raise Failure("serve never reads Nodes; `kube-resolver audit -A` covers them")


async def _serve(
    origin: Origin, settings: Settings, front: Front, on_ready: Callable[[Address], None] | None
) -> None:
    certificate = None
    if front.tls_cert and front.tls_key:
        certificate = RotatingCertificate(front.tls_cert, front.tls_key)
    async with open_source(origin) as (source, _):
        cluster = Cluster(source, settings)
        work = [certificate.follow] if certificate else []
        authenticator = None
        if isinstance(source, Api):
            work.append(cluster.watch(source).run)
            if front.auth == Auth.KUBERNETES:
                authenticator = Authenticator(Reviews(source.client))
        else:
            await cluster.list_all(settings.namespaces)
        is_local = is_loopback(front.address.host)
        if authenticator and not certificate and not is_local:
            log.warning("callers' tokens will cross the network unencrypted; see --tls-cert")
        app = App(
            cluster,
            authenticator=authenticator,
            admit=front.admit.value if front.admit else None,
            loopback_hosts_only=is_local and not authenticator,
        )
        stop = _stop_signal()
        async with (
            listening(app, front.address, certificate.context if certificate else None) as address,
            asyncio.TaskGroup() as tasks,  # If a task dies, so does the process.
        ):
            log.info("listening", address=str(address), version=__version__)
            running = [tasks.create_task(each()) for each in work]
            if on_ready:
                running.append(tasks.create_task(_announce(cluster, address, on_ready)))
            await stop.wait()
            log.info("shutting down")
            app.draining = True
            await asyncio.sleep(front.shutdown_delay)
            for task in running:
                task.cancel()


def _stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, stop.set)
    return stop


async def _announce(cluster: Cluster, address: Address, tell: Callable[[Address], None]) -> None:
    if cluster.informers:
        await cluster.informers.synced.wait()
    tell(address)
