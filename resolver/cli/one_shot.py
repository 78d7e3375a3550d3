"""`resolve`, `tree`, `audit` and `check`: the service's use cases, run once."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import chain

import typer
from rich.text import Text

from resolver import snapshot as dumps
from resolver.cli import logs, render
from resolver.cli.failure import Failure, reported
from resolver.cli.options import LogLevel, Origin, Output, Scope
from resolver.cli.sources import open_source
from resolver.cli.terminal import list_progress, print_document, print_lines
from resolver.graph.kinds import POD, Resource
from resolver.service import audit as audits
from resolver.service import check as checks
from resolver.service.cluster import Cluster
from resolver.service.dependents import preview_delete
from resolver.service.errors import BadRequest, NotFound, Refusal, Unavailable
from resolver.service.inquiry import Inquiry
from resolver.service.locate import locate
from resolver.service.queries import find_kind, optional_namespace
from resolver.service.resolve import answer_for
from resolver.service.settings import Settings


@dataclass(frozen=True)
class Result:
    document: object
    lines: list[Text]
    failed: bool = False


Work = Callable[[Cluster, str], Awaitable[Result]]
"""Takes the namespace to look in; empty for all."""


def run(
    work: Work,
    origin: Origin,
    scope: Scope,
    output: Output | None,
    expect_owner: tuple[str, ...] = (),
) -> None:
    logs.configure(LogLevel.WARNING)
    # Reads are made one after another, which is limit enough, and a person waits for them all.
    settings = Settings(
        expect_owner=expect_owner, live_read_rate=1000, live_read_burst=10_000, patience=3600
    )
    with reported():
        try:
            result = asyncio.run(_run(work, origin, scope, settings))
        except Refusal as refusal:
            if output:
                print_document(refusal.document(), output)
            raise Failure(str(refusal), 1 if isinstance(refusal, NotFound) else 2) from None
    if output:
        print_document(result.document, output)
    else:
        print_lines(result.lines)
    raise typer.Exit(int(result.failed))


async def _run(work: Work, origin: Origin, scope: Scope, settings: Settings) -> Result:
    async with open_source(origin) as (source, default_namespace):
        cluster = Cluster(source, settings)
        if cluster.is_snapshot:
            await cluster.list_all([])
        for kind in settings.expect_owner:
            await find_kind(Inquiry(cluster), kind)
        namespace = None if scope.all_namespaces else scope.namespace or default_namespace
        return await work(cluster, optional_namespace(namespace))


async def resolve(subject: list[str], follow: bool, cluster: Cluster, namespace: str) -> Result:
    resource, name = await _named(cluster, subject)
    if resource.namespaced and not namespace:
        await _list(cluster, "", resource)
    inquiry = Inquiry(cluster)
    located = await locate(inquiry, resource, namespace, name)
    _, answer = await answer_for(inquiry, located, follow)
    return Result(answer, render.answer(answer), failed=answer.status == "broken")


async def tree(subject: list[str], cluster: Cluster, namespace: str) -> Result:
    resource, name = await _named(cluster, subject)
    await _list(cluster, namespace if resource.namespaced else "")
    inquiry = Inquiry(cluster)
    preview = await preview_delete(inquiry, await locate(inquiry, resource, namespace, name))
    items = [row for _, row in sorted(preview.rows, key=lambda keyed: keyed[0])]
    document = {
        "items": items,
        "continue": None,
        "object": preview.object,
        "unchecked": preview.unchecked,
    }
    return Result(document, render.tree(preview.object, items, preview.unchecked))


async def audit(cluster: Cluster, namespace: str) -> Result:
    await _list(cluster, namespace)
    if cluster.is_snapshot:
        report = await audits.audit(Inquiry(cluster), namespace)
    else:
        report = await audits.audit_after_cascades(cluster, namespace)
    count = sum(
        1 for indexer in cluster.store.indexers() for _ in indexer.records(namespace or None)
    )
    where = f"namespace {namespace}" if namespace else "all namespaces"
    return _findings(report, f"{render.counted(count, 'object')} in {where}")


async def check(paths: list[str], cluster: Cluster, namespace: str) -> Result:
    try:
        manifests = checks.manifests_of(chain.from_iterable(map(dumps.read_path, paths)))
    except dumps.InputError as error:
        raise BadRequest(str(error)) from None
    await cluster.discover()
    report = await checks.check(Inquiry(cluster), manifests, namespace or "default")
    return _findings(report, render.counted(len(manifests), "manifest"))


def _findings(report: audits.Report, scope: str) -> Result:
    document = {"items": report.findings, "continue": None, "unchecked": report.unchecked}
    failed = any(finding.severity == "error" for finding in report.findings)
    return Result(document, render.findings(report.findings, report.unchecked, scope), failed)


async def _named(cluster: Cluster, subject: list[str]) -> tuple[Resource, str]:
    """As kubectl takes it: KIND/NAME or KIND NAME; and a bare name is a pod's."""
    words = subject[0].split("/") if len(subject) == 1 else subject
    if len(words) > 2 or not all(words):
        raise BadRequest("name one object, as NAME, KIND/NAME or KIND NAME; -n gives its namespace")
    kind, name = words if len(words) == 2 else ("pod", words[0])
    try:
        return await find_kind(Inquiry(cluster), kind), name
    except BadRequest as error:
        raise BadRequest(f"{error}. If it is a namespace, use -n") from None


async def _list(cluster: Cluster, namespace: str, only: Resource | None = None) -> None:
    """A dump is whole already. Where nothing at all can be listed, there is no result to give."""
    if cluster.is_snapshot:
        return
    with list_progress() as progress:
        await cluster.list_all([namespace] if namespace else [], only, progress)
    if not any(indexer.scope == namespace for indexer in cluster.store.indexers()):
        resource = only or POD
        error = cluster.failures()[resource.kind, namespace]
        raise Unavailable(f"nothing could be listed, not even {resource.plural}: {error}")
