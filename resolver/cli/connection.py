"""Who a command asks: a cluster, a dump or a running service. Only that one's modules load."""

import math
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Unpack

from resolver.cli.failure import Failure
from resolver.cli.flags import Flags
from resolver.cli.options import duration
from resolver.cli.progress import progress_on_terminal
from resolver.cluster.settings import Settings, SettingsKeywords

if TYPE_CHECKING:
    from resolver.cache.lister import Progress
    from resolver.client import Client
    from resolver.in_process import Resolver


@asynccontextmanager
async def connect(
    flags: Flags, **settings: Unpack[SettingsKeywords]
) -> AsyncIterator[tuple["Resolver | Client", str]]:
    """Also yields the namespace to look in; empty for all. Only a cluster has a default one."""
    timeout = duration(flags.request_timeout, "--request-timeout")
    source: AbstractAsyncContextManager[tuple[Resolver | Client, str]]
    with progress_on_terminal() as progress:
        if flags.server:
            source = _service(flags.server, flags, settings, timeout)
        elif flags.snapshot:
            source = _dump(flags.snapshot, flags, settings, progress)
        else:
            source = _cluster(flags, settings, timeout, progress)
        async with source as (resolver, default_namespace):
            yield resolver, "" if flags.all_namespaces else flags.namespace or default_namespace


@asynccontextmanager
async def _service(
    url: str, flags: Flags, settings: SettingsKeywords, seconds: float
) -> AsyncIterator[tuple["Client", str]]:
    from resolver.client import Client

    if settings.get("expect_owner"):
        raise Failure("--expect-owner cannot go with --server; give it to `serve`")
    async with Client(
        url,
        token=flags.token,
        token_file=flags.token_file,
        ca_file=flags.certificate_authority,
        timeout=seconds or math.inf,
    ) as client:
        yield client, ""


@asynccontextmanager
async def _dump(
    path: str, flags: Flags, settings: SettingsKeywords, progress: "Progress"
) -> AsyncIterator[tuple["Resolver", str]]:
    from resolver.in_process import Resolver

    progress("Reading the dump", 0, None)
    async with Resolver.from_snapshot(
        path, skip_unreadable=flags.skip_unreadable, **settings
    ) as resolver:
        yield resolver, ""


@asynccontextmanager
async def _cluster(
    flags: Flags, settings: SettingsKeywords, seconds: float, progress: "Progress"
) -> AsyncIterator[tuple["Resolver", str]]:
    from resolver.in_process import Resolver
    from resolver.kube.opened import opened_as_kubectl

    async with (
        opened_as_kubectl(
            flags.kubeconfig,
            flags.context,
            seconds,
            cluster=flags.cluster,
            user=flags.user,
            token=flags.token,
            as_user=flags.as_,
            as_groups=flags.as_group or (),
            as_uid=flags.as_uid,
        ) as client,
        Resolver.on_demand(client, Settings.of(settings), progress) as resolver,
    ):
        yield resolver, client.namespace
