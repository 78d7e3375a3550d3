"""The commands that judge ownerReferences: what a delete would do, and which are bad."""

from typing import Annotated

import msgspec

from resolver.cli import options as o
from resolver.cli.connection import connect
from resolver.cli.flags import Flags
from resolver.cli.one_shot import Result, one_shot
from resolver.cli.options import Output
from resolver.cli.render.findings import report
from resolver.cli.render.parts import counted, kubectl_names
from resolver.cli.render.tree import dependents
from resolver.cli.results import listed, with_gaps_aside
from resolver.cli.subjects import hinting, one_object
from resolver.model import FindingList
from resolver.model.requests import CheckRequest


@one_shot("tree deploy/web -n shop", "tree clusters.apps.kubeblocks.io/db", outputs=[Output.NAME])
async def tree(flags: Flags, subject: o.Subject) -> Result:
    """Show what hangs below an object, and what a delete takes along."""
    kind, name = one_object(subject)
    async with connect(flags) as (resolver, namespace):
        with hinting():
            preview = await resolver.dependents(kind=kind, name=name, namespace=namespace)
    lines = dependents(preview)
    if flags.output == Output.NAME:
        lines = with_gaps_aside(preview, kubectl_names(each.object for each in preview.items))
    return listed(preview, lines)


@one_shot(
    "audit -A",
    "audit -n shop --expect-owner pvc",
    "audit --snapshot dump/",
    outputs=[Output.WIDE, Output.NAME],
)
async def audit(flags: Flags, expect_owner: o.ExpectOwner = None) -> Result:
    """Find bad ownerReferences, in every kind that you may list."""
    async with connect(flags, expect_owner=expect_owner or ()) as (resolver, namespace):
        findings = await resolver.audit(namespace=namespace)
    return _reported(flags, findings, f"namespace {namespace}" if namespace else "all namespaces")


@one_shot(
    "check -f child.yaml", "check -f - -n shop < rendered.yaml", outputs=[Output.WIDE, Output.NAME]
)
async def check(
    flags: Flags,
    filename: Annotated[
        list[str], o.valued("PATH", "A file, a folder or -. Repeatable.", "--filename", "-f")
    ],
    expect_owner: o.ExpectOwner = None,
) -> Result:
    """Check the ownerReferences of manifests before they are applied."""
    from resolver.in_process import Resolver
    from resolver.queries.manifests import manifests_in_files

    flags.require_one_reader_of_stdin(filename)
    manifests, skipped = manifests_in_files(filename)
    async with connect(flags, expect_owner=expect_owner or ()) as (resolver, namespace):
        namespace = namespace or "default"
        if isinstance(resolver, Resolver):  # Its errors can name the file and the place.
            findings = await resolver.check_manifests(CheckRequest(namespace=namespace), manifests)
        else:
            body = msgspec.json.Encoder().encode_lines(each for _, each in manifests)
            findings = await resolver.check(body, namespace=namespace)
    findings = msgspec.structs.replace(findings, unchecked=(*findings.unchecked, *skipped))
    return _reported(flags, findings, counted(len(manifests), "manifest"))


def _reported(flags: Flags, findings: FindingList, scope: str) -> Result:
    lines = report(findings, scope, wide=flags.output == Output.WIDE)
    if flags.output == Output.NAME:
        lines = with_gaps_aside(findings, kubectl_names(each.object for each in findings.items))
    return listed(findings, lines, failed=any(f.severity == "error" for f in findings.items))
