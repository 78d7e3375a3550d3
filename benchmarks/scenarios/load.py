"""Requests that are each within the limits, many at once, under a cap on memory."""

import multiprocessing
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress

import msgspec
import psutil

from benchmarks.bench import Bench
from benchmarks.cluster.manifests import Object, admission_review, manifest
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.flood import ANSWERED, WRONG, Burst, flood
from benchmarks.drive.latency import light_load, liveness, p99
from benchmarks.drive.processes import Service
from benchmarks.drive.questions import Questions, dependents_path, expect
from benchmarks.drive.scripted import scripted
from benchmarks.errors import InvalidRun
from benchmarks.figures import Figure
from benchmarks.progress import announce

_CAP = 512
"""MiB: the chart's limit."""
_BODY = 8 * 2**20 - 2**16
"""Bytes: just within the limit."""
_QUERIES = 10_000


def load(bench: Bench) -> None:
    """One process takes every case in turn, so what one leaves behind counts against the next."""
    shape, seconds = Shape.lopsided(bench.options.pods), bench.options.seconds
    section, questions, cases = (
        bench.section("simulated", shape),
        Questions.about(shape),
        _cases(shape),
    )
    spawn = multiprocessing.get_context("spawn")
    with scripted(shape) as server, ProcessPoolExecutor(1, spawn) as callers:
        for _ in bench.repeat():
            probes, lookups = [], []
            with server.synced(bench.program, "--admit", "deny") as service, _capped(service):
                questions.check(service.url)
                resting = service.memory()
                for figure, bursts in cases.items():
                    service.forget_peak()
                    with (
                        liveness(service.url) as alive,
                        light_load(service.url, questions) as asked,
                    ):
                        outcomes: Counter[str] = Counter()
                        for _ in range(seconds if figure is Figure.LOAD_MIX else 1):
                            flooding = callers.submit(flood, service.url, bursts, seconds + 1)
                            outcomes += flooding.result()
                        service.wait_until_idle()
                    growth = service.peak_memory() - resting
                    announce(
                        f"    {figure.title}: {growth:.0f} MiB, /livez {max(alive):.0f} ms, "
                        f"{dict(outcomes)}"
                    )
                    expect("wrong replies", [each for each in outcomes if WRONG in each], [])
                    if not outcomes[ANSWERED]:
                        section.notes.add(
                            f"{figure.title}: in some run, none was answered in time."
                        )
                    section.record(figure, growth)
                    probes.append(max(alive))
                    lookups.append(p99(asked))
                expect("stale after the load", service.get("/status")["stale"], False)
            section.record(Figure.LOAD_LIVEZ, max(probes))
            section.record(Figure.LOAD_P99, max(lookups))


def _cases(shape: Shape) -> dict[Figure, list[Burst]]:
    pod = manifest(shape.pod(shape.pods))
    fitting = _BODY // (len(msgspec.json.encode(pod)) + 1)
    # Small values cost the most memory for their bytes.
    padded = pod | {"metadata": pod["metadata"] | {"annotations": _padding(_BODY)}}
    query: Object = {"object": pod | {"spec": {}, "status": {}}}
    queries = [query] * min(_QUERIES, _BODY // (len(msgspec.json.encode(query)) + 1))
    pods = [manifest(shape.pod(number)) for number in range(fitting - 100)]

    def post(callers: int, path: str, body: object) -> Burst:
        return Burst(callers, path, msgspec.json.encode(body))

    bursts = {
        Figure.LOAD_BATCH: post(1, "/resolve", {"queries": queries}),
        Figure.LOAD_PADDED: post(1, "/resolve", {"queries": [{"object": padded}]}),
        Figure.LOAD_CHECK: post(32, "/check", {"apiVersion": "v1", "kind": "List", "items": pods}),
        Figure.LOAD_ADMIT: post(64, "/admit", admission_review(padded)),
        Figure.LOAD_DEPENDENTS: Burst(16, dependents_path(shape.workload(0))),
        Figure.LOAD_WORKLOADS: Burst(32, "/workloads?idle=true"),
        Figure.LOAD_SCRAPES: Burst(1000, "/metrics/pods"),
    }
    return {figure: [each] for figure, each in bursts.items()} | {
        Figure.LOAD_MIX: list(bursts.values())
    }


def _padding(size: int) -> dict[str, str]:
    return {f"{number:06x}": "" for number in range(size // len('"000000":"",'))}


@contextmanager
def _capped(service: Service) -> Iterator[None]:
    """Kill the service past the cap, as its container would. A cgroup would need privileges."""
    ended, killed = threading.Event(), threading.Event()

    def guard() -> None:
        with suppress(OSError, StopIteration):  # It has died by itself, which the load will find.
            while not ended.wait(0.02):
                if service.peak_memory() > _CAP:
                    killed.set()
                    psutil.Process(service.pid).kill()
                    return

    thread = threading.Thread(target=guard)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        if killed.is_set():
            raise InvalidRun(f"the service was killed for using over {_CAP} MiB")
