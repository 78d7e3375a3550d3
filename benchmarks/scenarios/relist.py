"""What a full relist of pods costs a service that is answering."""

import time

from benchmarks.bench import Bench
from benchmarks.drive.http import Client
from benchmarks.drive.latency import light_load, p99
from benchmarks.drive.processes import Service, run_server, serve, wait_until
from benchmarks.drive.questions import Questions, expect
from benchmarks.figures import Figure
from benchmarks.results import Runs
from benchmarks.scenarios.sync import synced_memory

_PER_SECOND = 400
"""A relist is short, and its p99 needs some hundreds of requests."""


def relist(bench: Bench) -> None:
    sandbox, section = bench.sandbox(), bench.section("sandbox", bench.shape)
    questions = Questions.about(bench.shape)
    with run_server("expiring_proxy", sandbox.url, sandbox.ca_file, scheme="https") as server:
        kubeconfig = sandbox.write_kubeconfig(sandbox.directory / "proxied", server=server.url)
        for _ in bench.repeat():
            for side in bench.sides(section):
                with (
                    serve(side.program, "--kubeconfig", kubeconfig) as service,
                    Client(server.url, sandbox.ca_file) as proxy,
                ):
                    _relist(side.runs, service, proxy, questions)
                    expect("pods after it", service.pod_status()["objects"], bench.shape.pods)


def _relist(runs: Runs, service: Service, proxy: Client, questions: Questions) -> None:
    synced = synced_memory(service, questions)
    lists = service.pod_status()["lists"]

    proxy.post("/expire", {})
    start = time.perf_counter()
    with light_load(service.url, questions, _PER_SECOND) as latencies:
        wait_until(lambda: service.pod_status()["lists"] > lists, "the relist")
    runs.record(Figure.RELIST, time.perf_counter() - start)
    runs.record(Figure.RELIST_P99, p99(latencies))
    runs.record(Figure.RELIST_PEAK, service.peak_memory() / synced)
