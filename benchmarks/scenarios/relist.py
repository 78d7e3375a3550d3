"""What a full relist of pods costs a service that is answering."""

import time

from benchmarks.cluster.shapes import Shape
from benchmarks.drive.http import Client
from benchmarks.drive.latency import light_load, p99
from benchmarks.drive.processes import run_server, serve, wait_until
from benchmarks.drive.questions import Questions, expect
from benchmarks.figures import Figure
from benchmarks.results import Section
from benchmarks.scenarios.sync import synced_memory
from resolver.sandbox import Sandbox


def relist(section: Section, sandbox: Sandbox, shape: Shape, questions: Questions) -> None:
    with run_server("expiring_proxy", sandbox.url, sandbox.ca_file) as address:
        url = f"https://{address}"
        kubeconfig = sandbox.write_kubeconfig(sandbox.directory / "proxied", server=url)
        with serve("--kubeconfig", kubeconfig) as service, Client(url, sandbox.ca_file) as proxy:
            synced = synced_memory(service, questions)
            lists = service.pod_status()["lists"]

            proxy.post("/expire", {})
            start = time.perf_counter()
            with light_load(service.url, questions) as latencies:
                wait_until(lambda: service.pod_status()["lists"] > lists, "the relist")
            section.record(Figure.RELIST, time.perf_counter() - start)

            expect("pods after the relist", service.pod_status()["objects"], shape.pods)
            section.record(Figure.RELIST_P99, p99(latencies))
            section.record(Figure.RELIST_PEAK, service.peak_memory() / synced)
