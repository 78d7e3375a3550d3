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
        warm_up(section, service, questions, seconds)
        with Client(service.url) as client:
            size = len(client.read(questions.known[0].path))
        with light_load(service.url, questions) as latencies:
            time.sleep(seconds / 2)

        batch_size = min(_BATCH, len(questions.pods))
        batches = [each for each in _batches(questions.pods) if len(each["queries"]) == batch_size]
        with run_server("bare", size) as address, light_load(service.url, questions, per_second=20):
            single, bare, batched = wrk.in_turns(
                seconds,
                wrk.lookups(service.url, questions),
                wrk.lookups(f"http://{address}", questions),
                wrk.Load(service.url, list(map(json.dumps, batches)), connections=2),
            )

    section.record(Figure.QUIET_P99, p99(latencies))
    section.record(Figure.LOOKUPS, single)
    section.record(Figure.BARE, bare)
    section.record(Figure.BARE_SHARE, 100 * single / bare)
    section.record(Figure.BATCH, batched * batch_size)
    section.record(Figure.BATCH_GAIN, batched * batch_size / single)


def warm_up(section: Section, service: Service, questions: Questions, seconds: int) -> None:
    """Ask every question. The first of a family costs more: its siblings share its answer."""
    (rate,) = wrk.in_turns(seconds, wrk.lookups(service.url, questions))
    known = {each.pod: each for each in questions.known}
    with Client(service.url) as client:
        for batch in _batches(questions.pods):
            answers = client.post("/resolve", batch)["results"]
            for query, answer in zip(batch["queries"], answers, strict=True):
                if query["pod"] in known:
                    known[query["pod"]].check(answer)
    section.record(Figure.FIRST_LOOKUPS, rate)
    section.record(Figure.WARM_MEMORY, service.memory())


def _batches(pods: list[str]) -> list[dict[str, list[dict[str, str]]]]:
    starts = range(0, len(pods), _BATCH)
    return [{"queries": [{"pod": pod} for pod in pods[at : at + _BATCH]]} for at in starts]
