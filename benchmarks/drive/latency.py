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


def p99(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


@contextmanager
def light_load(url: str, questions: Questions, per_second: int = 100) -> Iterator[list[float]]:
    """Ask and check questions throughout the block. The list fills with milliseconds.

    Each is timed from when it was due, so a stall counts against every request that it delays.
    """
    latencies: list[float] = []
    ended_at = math.inf
    begun = threading.Event()

    def ask() -> None:
        with Client(url) as client:
            due = time.perf_counter()
            begun.set()
            for known in itertools.cycle(questions.known):
                time.sleep(max(0, due - time.perf_counter()))
                answer = client.get(known.path)
                latencies.append((time.perf_counter() - due) * 1000)
                known.check(answer)
                due += 1 / per_second
                if due > ended_at:
                    return

    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(ask)
        try:
            begun.wait()
            yield latencies
        finally:
            ended_at = time.perf_counter()
        asking.result()
