"""`resolve`, `tree`, `audit` and `check`: each asks a `Resolver` once, and prints."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

import typer
from msgspec import structs
from rich.text import Text

from resolver.cli import logs, render
from resolver.cli.failure import reported
from resolver.cli.options import LogLevel, Origin, Output, Scope
from resolver.cli.terminal import list_progress, print_document, print_lines
from resolver.cluster.names import UnknownKind
from resolver.cluster.settings import Settings, SettingsKeywords
from resolver.in_process import Resolver, opened
from resolver.model import FindingList
from resolver.model.errors import BadRequest, ResolverError
from resolver.model.requests import CheckRequest
from resolver.queries.manifests import manifests_in_files


@dataclass(frozen=True)
class Result:
    document: object
    lines: list[Text]
    failed: bool = False


Work = Callable[[Resolver, str], Awaitable[Result]]
"""Takes the namespace to look in; empty for all."""


def run(
    work: Work,
    origin: Origin,
    scope: Scope,
    output: Output | None,
    expect_owner: Sequence[str] = (),
) -> None:
    logs.configure(LogLevel.WARNING)
    with reported():
        try:
            result = asyncio.run(_run(work, origin, scope, {"expect_owner": expect_owner}))
        except ResolverError as error:
            if output:
                print_document(error.document(), output)
            raise
    if output:
        print_document(result.document, output)
    else:
        print_lines(result.lines)
    raise typer.Exit(int(result.failed))


async def _run(work: Work, origin: Origin, scope: Scope, settings: SettingsKeywords) -> Result:
    async with _open(origin, settings) as (resolver, default_namespace):
        namespace = "" if scope.all_namespaces else scope.namespace or default_namespace
        return await work(resolver, namespace)


@asynccontextmanager
async def _open(origin: Origin, settings: SettingsKeywords) -> AsyncIterator[tuple[Resolver, str]]:
    """Also yields the context's namespace. A dump has no context."""
    if origin.snapshot:
        async with Resolver.from_snapshot(
            origin.snapshot, skip_unreadable=origin.skip_unreadable, **settings
        ) as resolver:
            yield resolver, ""
        return
    async with opened(origin.kubeconfig, origin.context) as client:
        with list_progress() as progress:
            async with Resolver.on_demand(client, Settings.of(settings), progress) as resolver:
                yield resolver, client.namespace


async def resolve(subject: list[str], follow: bool, resolver: Resolver, namespace: str) -> Result:
    kind, name = _named(subject)
    with _hinting():
        answer = await resolver.resolve(
            kind=kind, name=name, namespace=namespace, follow="owners" if follow else None
        )
    failed = answer.status == "broken" and not answer.terminating
    return Result(answer, render.answer(answer), failed)


async def tree(subject: list[str], resolver: Resolver, namespace: str) -> Result:
    kind, name = _named(subject)
    with _hinting():
        preview = await resolver.dependents(kind=kind, name=name, namespace=namespace)
    return Result(preview, render.tree(preview.object, preview.items, preview.unchecked))


async def audit(resolver: Resolver, namespace: str) -> Result:
    findings = await resolver.audit(namespace=namespace)
    return _findings(findings, f"namespace {namespace}" if namespace else "all namespaces")


async def check(paths: list[str], resolver: Resolver, namespace: str) -> Result:
    manifests, skipped = manifests_in_files(paths)
    request = CheckRequest(namespace=namespace or "default")
    findings = await resolver.check_manifests(request, manifests)
    findings = structs.replace(findings, unchecked=(*findings.unchecked, *skipped))
    return _findings(findings, render.counted(len(manifests), "manifest"))


def _findings(findings: FindingList, scope: str) -> Result:
    failed = any(finding.severity == "error" for finding in findings.items)
    return Result(findings, render.findings(findings.items, findings.unchecked, scope), failed)


def _named(subject: list[str]) -> tuple[str, str]:
    """As kubectl takes it: KIND/NAME or KIND NAME; and a bare name is a pod's."""
    words = subject[0].split("/") if len(subject) == 1 else subject
    if len(words) > 2 or not all(words):
        raise BadRequest("name one object, as NAME, KIND/NAME or KIND NAME; -n gives its namespace")
    return (words[0], words[1]) if len(words) == 2 else ("pod", words[0])


@contextmanager
def _hinting() -> Iterator[None]:
    try:
        yield
    except UnknownKind as error:
        raise BadRequest(f"{error}. If it is a namespace, use -n") from None
