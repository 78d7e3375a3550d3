"""Throughput of /resolve, one pod at a time and in batches."""

import json
import time

from benchmarks.drive import wrk
from benchmarks.drive.http import Client
from benchmarks.drive.latency import light_load, p99
from benchmarks.drive.processes import Service, run_server, serve
from benchmarks.drive.questions import Questions
from benchmarks.figures import Figure
from benchmarks.results import Section

_BATCH = 500


def lookups(section: Section, questions: Questions, seconds: int, *source: object) -> None:
    with serve(*source) as service:  # A new one for each run, or only the first would start cold.
        _measure(section, service, questions, seconds)


def _measure(section: Section, service: Service, questions: Questions, seconds: int) -> None:
    with Client(service.url) as client:
        size = len(client.read(questions.known[0].path))
        answers = client.post("/resolve", _batch([known.pod for known in questions.known]))
    for known, answer in zip(questions.known, answers["results"], strict=True):
        known.check(answer)

    with light_load(service.url, questions) as latencies:
        time.sleep(seconds / 2)
    single = single_lookups(section, service, questions, seconds)
    with run_server("bare", size) as address:
        bare = wrk.requests_per_second(f"http://{address}", wrk.paths(questions), seconds)
    batched = _batched_pods_per_second(service, questions.pods, seconds)

    section.record(Figure.QUIET_P99, p99(latencies))
    section.record(Figure.BARE, bare)
    section.record(Figure.BARE_SHARE, 100 * single / bare)
    section.record(Figure.BATCH, batched)
    section.record(Figure.BATCH_GAIN, batched / single)


def single_lookups(section: Section, service: Service, questions: Questions, seconds: int) -> float:
    """Siblings share most of an encoded answer, so the first pod of each family costs more."""
    section.record(Figure.FIRST_LOOKUPS, wrk.lookups_per_second(service.url, questions, seconds))
    with Client(service.url) as client:
        for start in range(0, len(questions.pods), _BATCH):
            client.post("/resolve", _batch(questions.pods[start : start + _BATCH]))
    rate = wrk.lookups_per_second(service.url, questions, seconds)
    section.record(Figure.LOOKUPS, rate)
    section.record(Figure.WARM_MEMORY, service.memory())
    return rate


def _batched_pods_per_second(service: Service, pods: list[str], seconds: int) -> float:
    size = min(_BATCH, len(pods))
    starts = range(0, len(pods) - size + 1, size)
    bodies = (json.dumps(_batch(pods[start : start + size])) for start in starts)
    return size * wrk.requests_per_second(service.url, bodies, seconds, connections=2)


def _batch(pods: list[str]) -> object:
    return {"queries": [{"pod": pod} for pod in pods]}
