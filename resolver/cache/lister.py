"""Fills a store once, with every kind that can be listed. For one-shot commands and dumps."""

import asyncio
from collections.abc import Callable, Collection, Iterable

from resolver.cache.indexer import IndexerBuilder
from resolver.cache.store import Store
from resolver.graph.kinds import GroupKind, Resource
from resolver.kube.errors import ApiError
from resolver.kube.source import Source

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, the steps done, and the steps in all if that is known."""

Failures = dict[tuple[GroupKind, str], ApiError]

_PARALLEL_LISTS = 6
# The same objects as core Events.
_ALIASES = frozenset({GroupKind("events.k8s.io", "Event")})


def is_listable(resource: Resource) -> bool:
    return "list" in resource.verbs and resource.kind not in _ALIASES


async def list_all(
    source: Source,
    resources: Iterable[Resource],
    store: Store,
    namespaces: Collection[str],
    progress: Progress | None,
) -> Failures:
    """Returns the lists that failed, by kind and scope."""
    lists = [
        (resource, scope)
        for resource in resources
        if is_listable(resource)
        for scope in (namespaces if resource.namespaced and namespaces else [""])
    ]
    failures: Failures = {}
    done = 0
    turn = asyncio.Semaphore(_PARALLEL_LISTS)

    async def load(resource: Resource, scope: str) -> None:
        nonlocal done
        builder = IndexerBuilder(resource.kind, scope)
        async with turn:
            try:
                await source.list(resource, scope, builder)
            except ApiError as error:
                failures[resource.kind, scope] = error
            else:
                await store.swap(builder.indexer)
        done += 1
        if progress:
            progress("Listing kinds", done, len(lists))

    if progress:
        progress("Listing kinds", 0, len(lists))
    await asyncio.gather(*(load(resource, scope) for resource, scope in lists))
    return failures
