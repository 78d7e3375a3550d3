"""How soon a write to the API server shows in the answers."""

import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import Bench
from benchmarks.cluster.manifests import manifest, reference
from benchmarks.cluster.shapes import Member, Shape
from benchmarks.drive.http import Client
from benchmarks.drive.latency import p99
from benchmarks.drive.processes import Service, serve
from benchmarks.drive.questions import Known
from benchmarks.errors import InvalidRun
from benchmarks.figures import Figure
from benchmarks.results import Section
from resolver.sandbox import AdminClient

_PER_SECOND = 100
_WRITERS = 10


def changes(bench: Bench) -> None:
    sandbox, section = bench.sandbox(), bench.section("sandbox", bench.shape)
    with serve(bench.program, "--kubeconfig", sandbox.kubeconfig) as service:
        for _ in bench.repeat():
            _run(section, service, sandbox.api, bench.shape, bench.options.seconds)


def _run(section: Section, service: Service, api: AdminClient, shape: Shape, seconds: int) -> None:
    """Give cached pods a second owner and take it away again.

    A new pod would not do: the service would read it live, and the watch would go unmeasured.
    """
    start = time.perf_counter()

    def write(writer: int) -> list[float]:
        pod = shape.pod(writer * shape.pods // _WRITERS)
        delays = []
        with Client(service.url) as client:
            for turn, tick in enumerate(range(writer, seconds * _PER_SECOND, _WRITERS)):
                time.sleep(max(0, start + tick / _PER_SECOND - time.perf_counter()))
                delays.append(_change(api, client, pod, second_owner=turn % 2 == 0))
        return delays

    with ThreadPoolExecutor(_WRITERS) as writers:
        delays = [delay for share in writers.map(write, range(_WRITERS)) for delay in share]
    section.record(Figure.CHANGE_RATE, len(delays) / (time.perf_counter() - start))
    section.record(Figure.CHANGE_P99, p99(delays))


def _change(api: AdminClient, client: Client, pod: Member, *, second_owner: bool) -> float:
    """Milliseconds from the write's acknowledgement to the first answer that has it."""
    assert pod.owner is not None
    assert pod.owner.owner is not None
    references = [reference(pod.owner, controller=True)]
    if second_owner:
        references.append(reference(pod.owner.owner, controller=False))
    api.patch(manifest(pod), {"metadata": {"ownerReferences": references}})

    acknowledged = time.perf_counter()
    path = Known.of(pod).path
    while bool(client.get(path)["object"]["otherOwners"]) != second_owner:
        if time.perf_counter() - acknowledged > 30:
            raise InvalidRun(f"a change to {pod.name} did not show within 30 s")
        time.sleep(0.001)
    return (time.perf_counter() - acknowledged) * 1000
