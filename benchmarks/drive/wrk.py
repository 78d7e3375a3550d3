"""Full load, from wrk."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.drive.questions import Questions, expect
from resolver.sandbox import install

_SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Load:
    url: str
    requests: list[str]
    """Each is a path to GET or a body to POST. None may fail."""
    connections: int = 32


def lookups(url: str, questions: Questions) -> Load:
    return Load(url, [f"/resolve?pod={pod}" for pod in questions.pods])


def in_turns(seconds: int, *loads: Load) -> list[float]:
    """Requests a second of each load. They take turns, so a machine's moods hit them all alike."""
    rates = [0.0] * len(loads)
    for turn in range(seconds):
        for number, load in enumerate(loads):
            rates[number] += _for_a_second(load, len(load.requests) * turn // seconds) / seconds
    return rates


def _for_a_second(load: Load, first: int) -> float:
    wrk = shutil.which("wrk") or install("wrk") / "wrk"
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{each}\n" for each in load.requests[first:] + load.requests[:first])
        file.flush()
        flags = ["-t1", f"-c{load.connections}", "-d1s", "--timeout=30s", f"-s{_SCRIPT}"]
        report = subprocess.check_output([wrk, *flags, load.url, "--", file.name], text=True)
    count, microseconds, failed = map(float, report.splitlines()[-1].split())
    expect("requests that failed under load", failed, 0)
    return count / microseconds * 1e6
