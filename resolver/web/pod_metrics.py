"""One series per pod, written by hand: prometheus_client would hold them all in memory."""

from collections.abc import AsyncIterable, AsyncIterator

from resolver.graph.kinds import WELL_KNOWN
from resolver.graph.records import Record
from resolver.service.listings import Placement

EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"

_HEADER = (
    b"# HELP kube_resolver_pod_owner The workload and the root owner of each live pod.\n"
    b"# TYPE kube_resolver_pod_owner gauge\n"
)
# kubernetes-mixin spells these in lower case, and leaves every other kind as it is.
_LOWER_CASE = {"Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "Job"}


async def pod_series(pods: AsyncIterable[tuple[Record, Placement]]) -> AsyncIterator[bytes]:
    yield _HEADER
    previous, labels = None, ""
    async for pod, placement in pods:
        if placement is not previous:
            previous, labels = placement, _workload_labels(pod, placement)
        own = f'namespace="{_escape(pod.namespace)}",pod="{_escape(pod.name)}"'
        yield f"kube_resolver_pod_owner{{{own},{labels}}} 1\n".encode()


def _workload_labels(pod: Record, placement: Placement) -> str:
    workload, root = placement.workload.record, placement.root
    kind = workload.kind.kind
    if placement.status == "static":
        kind = "staticpod"
    elif workload.uid == pod.uid:
        kind = "barepod"
    elif workload.kind in WELL_KNOWN and kind in _LOWER_CASE:
        kind = kind.lower()
    labels = {
        "workload": workload.name,
        "workload_type": kind,
        "workload_group": workload.kind.group,
        "root_kind": root.record.kind.kind if root else "",
        "root_name": root.record.name if root else "",
    }
    return ",".join(f'{name}="{_escape(value)}"' for name, value in labels.items())


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
