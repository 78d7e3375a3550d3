"""Sizes and event rates that only the scripted API server can give."""

import time
from contextlib import ExitStack

from benchmarks.bench import Bench
from benchmarks.cluster.sandbox import download
from benchmarks.cluster.shapes import Shape
from benchmarks.drive import wrk
from benchmarks.drive.processes import Service
from benchmarks.drive.questions import Questions, expect
from benchmarks.drive.scripted import Scripted, scripted
from benchmarks.figures import Figure
from benchmarks.scenarios.lookups import warm_up
from benchmarks.scenarios.sync import synced_memory

_CHURN_SAMPLES = 10
_REMEMBERED_PODS = 20_000
"""The deleted pods that the service still answers for, as docs/http.md has it."""


def scale(bench: Bench) -> None:
    seconds = bench.options.seconds
    shapes = bench.shape, Shape.standard(bench.shape.pods * 10)
    small, large = sections = [bench.section("simulated", shape) for shape in shapes]
    with scripted(shapes[0]) as small_server, scripted(shapes[1]) as large_server:
        for _ in bench.repeat():
            with ExitStack() as stack:
                asked = []
                for section, server in ((small, small_server), (large, large_server)):
                    questions = Questions.about(server.shape)
                    section.record(Figure.DOWNLOAD, download(server.shape, server.url))
                    service = stack.enter_context(server.synced(bench.program))
                    section.record(Figure.READY, service.seconds_to_ready)
                    section.record(Figure.MEMORY, synced_memory(service, questions))
                    warm_up(section.runs, service, questions, seconds)
                    asked.append(wrk.lookups(service, questions))
                for section, rate in zip(sections, wrk.in_turns(seconds, *asked), strict=True):
                    section.record(Figure.LOOKUPS, rate.per_second)
            for growth, figure, factor in (
                (Figure.TIME_GROWTH, Figure.READY, 1),
                (Figure.MEMORY_GROWTH, Figure.MEMORY, 1),
                (Figure.LOOKUPS_KEPT, Figure.LOOKUPS, 100),
            ):
                large.record(growth, factor * large.runs.of(figure)[-1] / small.runs.of(figure)[-1])


def storm(bench: Bench) -> None:
    shape, turns = bench.shape, bench.options.seconds
    section, step = bench.section("simulated", shape), bench.options.events // turns
    scripts: list[tuple[Figure, Figure, str, dict[str, object]]] = [
        (Figure.UPDATES, Figure.UPDATE_CPU, "/update", {"pods": step, "scattered": False}),
        (Figure.SCATTERED, Figure.SCATTERED_CPU, "/update", {"pods": step, "scattered": True}),
        (Figure.REPLACEMENTS, Figure.REPLACEMENT_CPU, "/replace", {"pods": step // 2}),
    ]
    questions = Questions.about(shape, oldest_pod=step // 2 * turns)
    with ExitStack() as servers:
        server_of = {
            s.program: servers.enter_context(scripted(shape)) for s in bench.sides(section)
        }
        for _ in bench.repeat():
            with ExitStack() as stack:
                sides = bench.sides(section)
                pairs = [
                    (server := server_of[s.program], stack.enter_context(server.synced(s.program)))
                    for s in sides
                ]
                for _, service in pairs:
                    service.wait_until_idle()  # What follows a start is no cost of an event.
                for rate, cost, script, arguments in scripts:
                    played = [
                        [_timed(*pair, script, arguments) for pair in pairs] for _ in range(turns)
                    ]
                    for side, own in zip(sides, zip(*played, strict=True), strict=True):
                        events, seconds, cpu = map(sum, zip(*own, strict=True))
                        side.runs.record(rate, events / seconds)
                        side.runs.record(cost, 1e6 * cpu / events)
                for _, service in pairs:
                    questions.check(service.url)
                    expect("lists of pods", service.pod_status()["lists"], 1)


def _timed(
    server: Scripted, service: Service, script: str, arguments: dict[str, object]
) -> tuple[int, float, float]:
    """The number of events, and their seconds by the clock and of the service's CPU."""
    start, cpu = time.perf_counter(), service.cpu_seconds()
    events, encoding = server.play(service, script, **arguments)
    return events, time.perf_counter() - start - encoding, service.cpu_seconds() - cpu


def churn(bench: Bench) -> None:
    """Growth counts from when every pod, and every remembered deleted one, is a replacement."""
    shape = bench.shape
    section, step = bench.section("simulated", shape), bench.options.replacements // _CHURN_SAMPLES
    steps = [shape.pods + _REMEMBERED_PODS] + [step] * _CHURN_SAMPLES
    with scripted(shape) as server:
        for _ in bench.repeat():
            with server.synced(bench.program) as service:
                samples = []
                for pods in steps:
                    server.play(service, "/replace", pods=pods)
                    samples.append(service.memory())
                Questions.about(shape, oldest_pod=sum(steps)).check(service.url)
                expect("lists of pods", service.pod_status()["lists"], 1)
            section.record(Figure.CHURNED, step * _CHURN_SAMPLES)
            section.record(Figure.CHURN_MEMORY, samples[-1])
            section.record(Figure.CHURN_GROWTH, 100 * (max(samples) / samples[0] - 1))
