"""Full load, from wrk."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.drive.processes import Server
from benchmarks.drive.questions import Questions, expect
from resolver.sandbox import install

_SCRIPT = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class Load:
    server: Server
    requests: list[str]
    """Each is a path to GET or a body to POST. None may fail."""
    connections: int = 32


class Rate(NamedTuple):
    per_second: float
    per_cpu_second: float
    """Of the server. It depends less on what else the machine is doing."""


def lookups(server: Server, questions: Questions) -> Load:
    return Load(server, [f"/resolve?pod={pod}" for pod in questions.pods])


def in_turns(seconds: int, *loads: Load) -> list[Rate]:
    """The loads take turns of a second, so a machine's moods hit them all alike."""
    turns = [
        [_for_a_second(load, len(load.requests) * turn // seconds) for load in loads]
        for turn in range(seconds)
    ]
    return [Rate(*map(fmean, zip(*each, strict=True))) for each in zip(*turns, strict=True)]


def _for_a_second(load: Load, first: int) -> Rate:
    wrk = shutil.which("wrk") or install("wrk") / "wrk"
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{each}\n" for each in load.requests[first:] + load.requests[:first])
        file.flush()
        flags = ["-t1", f"-c{load.connections}", "-d1s", "--timeout=30s", f"-s{_SCRIPT}"]
        cpu = load.server.cpu_seconds()
        report = subprocess.check_output([wrk, *flags, load.server.url, "--", file.name], text=True)
    count, microseconds, failed = map(float, report.splitlines()[-1].split())
    expect("requests that failed under load", failed, 0)
    return Rate(count / microseconds * 1e6, count / (load.server.cpu_seconds() - cpu))
