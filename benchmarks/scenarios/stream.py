"""From the API server's event to the change stream's line."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice

from benchmarks.bench import Bench
from benchmarks.drive.latency import p99
from benchmarks.drive.questions import expect
from benchmarks.drive.scripted import scripted
from benchmarks.drive.watchers import Watchers
from benchmarks.figures import Figure

_WATCHERS = 100
_PER_SECOND = 1000


def stream(bench: Bench) -> None:
    """New pods appear in the watched namespaces in turn."""
    section, seconds = bench.section("simulated", bench.shape), bench.options.seconds
    namespaces = bench.shape.namespaces()
    cases = (
        (namespaces[:_WATCHERS], Figure.STREAM_P99, Figure.STREAM_CPU),
        (namespaces[:1], Figure.FAN_OUT_P99, Figure.FAN_OUT_CPU),
    )
    with scripted(bench.shape) as server:
        for _ in bench.repeat():
            for watched, delay, cost in cases:
                filters = list(islice(cycle(watched), _WATCHERS))
                changed = list(islice(cycle(watched), _PER_SECOND * seconds))
                lines = sum(map(filters.count, changed))
                with (
                    server.synced(bench.program) as service,
                    closing(Watchers(service.url)) as watchers,
                    ThreadPoolExecutor(1) as thread,
                ):
                    for namespace in filters:
                        watchers.open(f"/pods?watch=true&namespace={namespace}")
                    cpu = service.cpu_seconds()
                    played = thread.submit(
                        server.send, "/add", namespaces=changed, rate=_PER_SECOND
                    )
                    delays = watchers.delays(lines, seconds)
                    section.record(cost, 100 * (service.cpu_seconds() - cpu) / seconds)
                    played.result()
                expect("lines of the streams", len(delays), lines)
                section.record(delay, p99(delays))
