"""Time and memory from a cold start, for the service and for its peers."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.cluster.shapes import Kind, Shape
from benchmarks.drive.http import Client
from benchmarks.drive.processes import ROOT, Service, memory, serve
from benchmarks.drive.questions import Known, Questions, expect
from benchmarks.figures import Figure
from benchmarks.results import Section
from resolver.sandbox import Sandbox

_PLAIN_CLIENT_PODS = 15_000
_METADATA_LIST = ",".join(
    f"{encoding};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
    for encoding in ("application/vnd.kubernetes.protobuf", "application/json")
)


def synced_memory(service: Service, questions: Questions) -> float:
    """Memory after answers have been checked and each index used, in case one is built lazily."""
    questions.check(service.url)
    known = questions.known[0]
    answer = service.get(known.path)
    pod, owner = answer["object"], answer["chain"][0]
    known.check(service.get(f"/resolve?uid={pod['uid']}"))
    below = service.get(
        f"/pods?kind={owner['kind']}&name={owner['name']}&namespace={pod['namespace']}"
    )
    expect("the pod is among its owner's", pod["uid"] in [r["uid"] for r in below["items"]], True)
    return service.memory()


def cold_start(section: Section, questions: Questions, *source: object) -> None:
    with serve(*source, "--namespace", "kube-public") as service:  # Where no workloads are.
        idle = service.memory()
    with serve(*source) as service:
        synced = synced_memory(service, questions)
        section.record(Figure.READY, service.seconds_to_ready)
        section.record(Figure.MEMORY, synced)
        section.record(Figure.IDLE_MEMORY, idle)
        section.record(Figure.BYTES_PER_OBJECT, (synced - idle) * 2**20 / service.objects())
        section.record(Figure.SYNC_PEAK, service.peak_memory() / synced)


def beside_peers(section: Section, sandbox: Sandbox, shape: Shape, questions: Questions) -> None:
    section.record(Figure.DOWNLOAD, download(shape, sandbox.url, sandbox))
    cold_start(section, questions, "--kubeconfig", sandbox.kubeconfig)

    start = time.perf_counter()
    collector = sandbox.start_controllers("garbagecollector")
    seconds, mebibytes = time.perf_counter() - start, memory(collector.pid)
    if collector.logged("not all resource monitors could be synced"):
        section.notes.add("The Go owner graph gave up waiting to sync: its figures are too low.")
    sandbox.stop_controllers()
    section.record(Figure.GO_READY, seconds)
    section.record(Figure.GO_MEMORY, mebibytes)
    section.record(Figure.SPEEDUP, seconds / section.runs[Figure.READY][-1])
    section.record(Figure.MEMORY_SHARE, 100 * section.runs[Figure.MEMORY][-1] / mebibytes)


def download(shape: Shape, url: str, sandbox: Sandbox | None = None) -> float:
    """Seconds to fetch the lists that the service fetches, all at once, and throw them away."""
    headers = {"Accept": _METADATA_LIST}
    if sandbox:
        headers["Authorization"] = f"Bearer {sandbox.token('admin')}"

    def fetch(kind: Kind) -> None:
        with Client(url, sandbox.ca_file if sandbox else None, headers) as client:
            client.discard(f"{kind.path}?resourceVersion=0")

    start = time.perf_counter()
    with ThreadPoolExecutor() as threads:
        list(threads.map(fetch, shape.counts))
    return time.perf_counter() - start


def plain_client(section: Section, sandbox: Sandbox, shape: Shape) -> None:
    pods = min(shape.pods, _PLAIN_CLIENT_PODS)
    command = [sys.executable, "-m", "benchmarks.plain_client", str(sandbox.kubeconfig), str(pods)]
    figures = json.loads(subprocess.check_output(command, cwd=ROOT))
    roots = [Known.of(shape.pod(number)).controller for number in range(len(figures["roots"]))]
    expect("the plain client's answers", figures["roots"], roots)
    section.record(Figure.PLAIN_PODS, figures["pods"])
    section.record(Figure.PLAIN_READY, figures["seconds"])
    section.record(Figure.PLAIN_MEMORY, figures["memory"])
    section.record(Figure.PLAIN_LOOKUPS, figures["lookups_per_second"])
