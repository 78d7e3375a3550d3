"""What `pods` and `workloads` print."""

from collections.abc import Iterator, Sequence

from resolver.cli.render.parts import spelled, table
from resolver.model import PodRow, WorkloadRow


def pod_table(rows: Sequence[PodRow], *, wide: bool, one_namespace: bool) -> Iterator[str]:
    header = ("NAMESPACE", "NAME", "WORKLOAD", "STATUS", "PHASE", "READY", "ROOT", "NODE")
    cells = (
        (
            row.namespace,
            row.pod,
            spelled(row.workload_api_version, row.workload_kind, row.workload_name),
            row.status,
            "Terminating" if row.terminating else row.phase,
            None if row.ready is None else str(row.ready).lower(),
            _root(row),
            row.node,
        )
        for row in rows
    )
    yield from table(header, cells, _hidden(("ROOT", "NODE"), wide, one_namespace))


def workload_table(
    rows: Sequence[WorkloadRow], *, wide: bool, one_namespace: bool
) -> Iterator[str]:
    header = ("NAMESPACE", "NAME", "PODS", "ACTIVE", "READY", "ROOT", "SCALE-PATH")
    cells = (
        (
            row.namespace,
            spelled(row.api_version, row.kind, row.name) + " (provisional)" * row.provisional,
            row.pods,
            row.active,
            row.ready,
            _root(row),
            row.scale_path,
        )
        for row in rows
    )
    yield from table(header, cells, _hidden(("ROOT", "SCALE-PATH"), wide, one_namespace))


def _root(row: PodRow | WorkloadRow) -> str | None:
    return f"{row.root_kind}/{row.root_name}" if row.root_kind else None


def _hidden(only_wide: Sequence[str], wide: bool, one_namespace: bool) -> list[str]:
    return [*(() if wide else only_wide), *(["NAMESPACE"] if one_namespace else ())]
