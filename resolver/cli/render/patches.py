"""What `audit -o patch` prints: lines for a POSIX shell."""

import json
import shlex
from collections.abc import Iterator, Sequence

import msgspec

from resolver.cli.render.parts import counted, name_of
from resolver.cli.terminal import note
from resolver.graph.kinds import group_of
from resolver.model import Finding, FindingList


def patch_commands(findings: FindingList, connection: Sequence[str]) -> Iterator[str]:
    """`connection` are the flags that take kubectl to the cluster that was audited."""
    left = 0
    for finding in findings.items:
        if not finding.patch:
            left += 1
        elif line := _command(finding, connection):
            yield line
        else:
            note(f"{name_of(finding.object)} cannot be named safely; -o json has its patch.")
    if left:
        note(f"No patch is offered for {counted(left, 'finding')}; leave out -o to read why.")


def _command(finding: Finding, connection: Sequence[str]) -> str | None:
    holder = finding.object
    kind = f"{holder.kind.lower()}.{group_of(holder.api_version)}".rstrip(".")
    namespace = ["-n", holder.namespace] if holder.namespace else []
    words = [f"{kind}/{holder.name}", *namespace, *connection, "--type=json", "-p", _json(finding)]
    line = shlex.join(["kubectl", "patch", *words])
    # A dump may hold anything. No quoting stops a kind from being a flag, or a terminal's escapes.
    return line if line.isprintable() and kind[:1].isalpha() else None


def _json(finding: Finding) -> str:
    """kubectl reads it as YAML, which refuses the pairs by which JSON would escape an emoji."""
    text = msgspec.json.encode(finding.patch).decode()
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)
