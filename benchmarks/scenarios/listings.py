"""Whether the routes that visit every object hold up /resolve."""

import time
import uuid

import msgspec

from benchmarks.bench import Bench
from benchmarks.cluster.manifests import manifest
from benchmarks.cluster.shapes import POD, REPLICA_SET, Member, Shape
from benchmarks.drive.http import Client
from benchmarks.drive.latency import light_load, p99
from benchmarks.drive.processes import Service, serve, wait_until
from benchmarks.drive.questions import Questions, expect
from benchmarks.figures import Figure
from benchmarks.results import Section
from resolver.sandbox import AdminClient

_ORPHANS = 5


class _Listing(msgspec.Struct):
    items: list[msgspec.Raw]


def listings(bench: Bench) -> None:
    section, questions = bench.section("sandbox", bench.shape), Questions.about(bench.shape)
    with serve(bench.program, "--kubeconfig", bench.sandbox().kubeconfig) as service:
        for _ in bench.repeat():
            run_listings(section, service, questions, bench.options.seconds, bench.shape)


def audit(bench: Bench) -> None:
    section, questions = bench.section("sandbox", bench.shape), Questions.about(bench.shape)
    with serve(bench.program, "--kubeconfig", bench.sandbox().kubeconfig) as service:
        for _ in bench.repeat():
            _run_audit(section, service, questions, bench.options.seconds, bench.sandbox().api)


def run_listings(
    section: Section, service: Service, questions: Questions, seconds: int, shape: Shape | None
) -> None:
    """Rows are counted where the cluster has a known `shape`."""
    bodies = {}
    for path, duration, latency in (
        ("/metrics/pods", Figure.SCRAPE, Figure.SCRAPE_P99),
        ("/pods", Figure.PODS, Figure.PODS_P99),
        ("/workloads", Figure.WORKLOADS, Figure.WORKLOADS_P99),
    ):
        with light_load(service.url, questions) as latencies:
            bodies[path], durations = _fetch_repeatedly(service, path, seconds / 2)
        section.record(duration, sum(durations) / len(durations))
        section.record(latency, p99(latencies))
    if shape:
        expect("series", bodies["/metrics/pods"].count(b"kube_resolver_pod_owner{"), shape.pods)
        for path, rows in (("/pods", shape.pods), ("/workloads", shape.workloads)):
            listing = msgspec.json.decode(bodies[path], type=_Listing)
            expect(f"rows of {path}", len(listing.items), rows)


def _run_audit(
    section: Section, service: Service, questions: Questions, seconds: int, api: AdminClient
) -> None:
    """A few orphans are planted, so that an audit that looks at nothing cannot pass."""
    orphans = [api.create(manifest(_orphan())) for _ in range(_ORPHANS)]
    wanted = {orphan["metadata"]["uid"] for orphan in orphans}
    durations: list[float] = []

    def orphans_found(seconds: float = 0) -> bool:
        body, taken = _fetch_repeatedly(service, "/audit", seconds)
        durations.extend(taken)
        return {each["object"]["uid"] for each in msgspec.json.decode(body)["items"]} == wanted

    wait_until(orphans_found, "/audit to report the planted orphans and nothing else", timeout=60)
    with light_load(service.url, questions) as latencies:
        expect("the findings stay the same", orphans_found(seconds / 2), True)
    section.record(Figure.AUDIT, max(durations))
    section.record(Figure.AUDIT_P99, p99(latencies))

    left = service.pod_status()["objects"] - _ORPHANS
    for orphan in orphans:
        api.delete(orphan, gracePeriodSeconds=0)  # No kubelet would see it out.
    wait_until(lambda: service.pod_status()["objects"] == left, "the orphans to go")


def _orphan() -> Member:
    uid = str(uuid.uuid4())
    gone = Member(REPLICA_SET, "default", "gone", str(uuid.uuid4()), None)
    return Member(POD, "default", f"orphan{uid.replace('-', '')}", uid, gone)


def _fetch_repeatedly(service: Service, path: str, seconds: float) -> tuple[bytes, list[float]]:
    """Fetch back to back, at least once. Returns the last body and the time that each took."""
    durations: list[float] = []
    with Client(service.url) as client:
        while True:
            start = time.perf_counter()
            body = client.read(path)
            durations.append(time.perf_counter() - start)
            if sum(durations) >= seconds:
                return body, durations
