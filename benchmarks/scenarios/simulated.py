"""Sizes and event rates that only the scripted API server can give."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from benchmarks.cluster.shapes import Shape
from benchmarks.drive import wrk
from benchmarks.drive.http import Client
from benchmarks.drive.processes import Service, run_server, serve, wait_until
from benchmarks.drive.questions import Questions, expect
from benchmarks.figures import Figure
from benchmarks.options import Options
from benchmarks.progress import announce, repeat
from benchmarks.results import Results
from benchmarks.scenarios.lookups import warm_up
from benchmarks.scenarios.sync import download, synced_memory
from resolver.service.deleted_pods import MOST_DELETED_PODS

_CHURN_SAMPLES = 10


def scale(results: Results, options: Options) -> None:
    shapes = Shape.standard(options.pods), Shape.standard(options.pods * 10)
    small, large = sections = [results.section("simulated", shape) for shape in shapes]
    with _scripted(shapes[0]) as small_url, _scripted(shapes[1]) as large_url:
        for _ in repeat("scale", options.runs):
            with ExitStack() as stack:
                asked = []
                for shape, section, url in zip(
                    shapes, sections, (small_url, large_url), strict=True
                ):
                    questions = Questions.about(shape)
                    section.record(Figure.DOWNLOAD, download(shape, url))
                    service = stack.enter_context(_synced(shape, url))
                    section.record(Figure.READY, service.seconds_to_ready)
                    section.record(Figure.MEMORY, synced_memory(service, questions))
                    warm_up(section, service, questions, options.seconds)
                    asked.append(wrk.lookups(service.url, questions))
                for section, rate in zip(
                    sections, wrk.in_turns(options.seconds, *asked), strict=True
                ):
                    section.record(Figure.LOOKUPS, rate)
            for growth, figure, factor in (
                (Figure.TIME_GROWTH, Figure.READY, 1),
                (Figure.MEMORY_GROWTH, Figure.MEMORY, 1),
                (Figure.LOOKUPS_KEPT, Figure.LOOKUPS, 100),
            ):
                large.record(growth, factor * large.runs[figure][-1] / small.runs[figure][-1])


def storm(results: Results, options: Options) -> None:
    shape = Shape.standard(options.pods)
    section = results.section("simulated", shape)
    replaced = options.events // 2
    for _ in repeat("storm", options.runs):
        with _scripted(shape) as url, _synced(shape, url) as service:
            for script, pods, events, rate, cost in (
                ("/update", options.events, options.events, Figure.UPDATES, Figure.UPDATE_CPU),
                ("/replace", replaced, replaced * 2, Figure.REPLACEMENTS, Figure.REPLACEMENT_CPU),
            ):
                start, cpu = time.perf_counter(), service.cpu_seconds()
                _play(service, url, script, pods, events)
                section.record(rate, events / (time.perf_counter() - start))
                section.record(cost, (service.cpu_seconds() - cpu) * 1e6 / events)
            Questions.about(shape, oldest_pod=replaced).check(service.url)


def churn(results: Results, options: Options) -> None:
    """The baseline is taken once every pod, and every remembered deleted one, is a replacement."""
    shape = Shape.standard(options.pods)
    section = results.section("simulated", shape)
    first_step = shape.pods + MOST_DELETED_PODS
    step = options.replacements // _CHURN_SAMPLES
    for _ in repeat("churn", options.runs):
        with _scripted(shape) as url, _synced(shape, url) as service:
            samples = []
            steps = [first_step] + [step] * _CHURN_SAMPLES
            for pods in steps:
                _play(service, url, "/replace", pods, pods * 2)
                samples.append(service.memory())
            Questions.about(shape, oldest_pod=sum(steps)).check(service.url)
        section.record(Figure.CHURNED, step * _CHURN_SAMPLES)
        section.record(Figure.CHURN_MEMORY, samples[-1])
        section.record(Figure.CHURN_GROWTH, 100 * (max(samples) / samples[0] - 1))


@contextmanager
def _scripted(shape: Shape) -> Iterator[str]:
    announce(f"Scripting {shape}")
    with run_server("scripted", shape.pods) as address:
        yield f"http://{address}"


@contextmanager
def _synced(shape: Shape, url: str) -> Iterator[Service]:
    with tempfile.NamedTemporaryFile("w") as file:
        kubeconfig = {
            "clusters": [{"name": "scripted", "cluster": {"server": url}}],
            "users": [{"name": "scripted", "user": {}}],
            "contexts": [
                {"name": "scripted", "context": {"cluster": "scripted", "user": "scripted"}}
            ],
            "current-context": "scripted",
        }
        json.dump(kubeconfig, file)
        file.flush()
        with serve("--kubeconfig", file.name) as service:
            yield service
            expect("objects in the cache", service.objects(), shape.objects)
            expect("lists of pods", service.pod_status()["lists"], 1)


def _play(service: Service, url: str, script: str, pods: int, events: int) -> None:
    """Return when the service has applied every event."""
    total = service.pod_status()["events"] + events
    with Client(url) as server:
        server.post(script, {"pods": pods})
    wait_until(lambda: service.pod_status()["events"] >= total, "the events to be applied", 60)
