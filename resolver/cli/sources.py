"""Opens the cluster, or the dump, that the flags name."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from resolver.cli.failure import Failure
from resolver.cli.options import Origin
from resolver.kube.api import Api
from resolver.kube.client import RestClient
from resolver.kube.credentials import Credentials
from resolver.kube.errors import CredentialsFailed
from resolver.snapshot import InputError
from resolver.snapshot.source import Snapshot


@asynccontextmanager
async def open_source(origin: Origin) -> AsyncIterator[tuple[Api | Snapshot, str | None]]:
    """Yields the source and its context's namespace. A dump has no context."""
    if origin.snapshot:
        if origin.kubeconfig or origin.context:
            raise Failure("--snapshot takes the place of --kubeconfig and --context")
        try:
            snapshot = Snapshot(origin.snapshot)
        except InputError as error:
            raise Failure(str(error)) from None
        yield snapshot, None
        return

    credentials = Credentials(origin.kubeconfig, origin.context)
    client = RestClient(credentials)
    try:
        await client.verify()
    except CredentialsFailed as error:
        raise Failure(str(error)) from None
    try:
        yield Api(client), credentials.context.namespace
    finally:
        await client.close()
