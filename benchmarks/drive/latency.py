"""The latency of /resolve at a light, steady load, while something else goes on."""

import itertools
import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks.drive.http import Client
from benchmarks.drive.questions import Questions

_CONNECTIONS = 10


def p99(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


@contextmanager
def light_load(url: str, questions: Questions, per_second: int = 100) -> Iterator[list[float]]:
    """Ask and check questions throughout the block. The list fills with milliseconds.

    Each is timed from when it was due, so a stall counts against every request that it delays.
    They take turns on many connections, or they would queue here and not in the service.
    """
    latencies: list[float] = []
    start = time.perf_counter()
    ended = threading.Event()
    ended_at = math.inf

    def ask(first: int) -> None:
        with Client(url) as client:
            for turn in itertools.count(first, _CONNECTIONS):
                due = start + turn / per_second
                ended.wait(due - time.perf_counter())
                if due > ended_at:
                    return
                known = questions.known[turn % len(questions.known)]
                answer = client.get(known.path)
                latencies.append((time.perf_counter() - due) * 1000)
                known.check(answer)

    with ThreadPoolExecutor(_CONNECTIONS) as threads:
        askers = threads.map(ask, range(_CONNECTIONS))
        try:
            yield latencies
        finally:
            ended_at = time.perf_counter()
            ended.set()
        list(askers)
