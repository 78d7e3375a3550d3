"""Full load, from wrk."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.drive.latency import light_load
from benchmarks.drive.questions import Questions, expect
from resolver.sandbox import install

_SCRIPT = Path(__file__).with_name("requests.lua")


def requests_per_second(
    url: str, requests: Iterable[str], seconds: int, connections: int = 32
) -> float:
    """Each request is a path to GET or a body to POST. None may fail."""
    wrk = shutil.which("wrk") or install("wrk") / "wrk"
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{request}\n" for request in requests)
        file.flush()
        flags = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{_SCRIPT}"]
        report = subprocess.check_output([wrk, *flags, url, "--", file.name], text=True)
    count, microseconds, failed = map(float, report.splitlines()[-1].split())
    expect("requests that failed under load", failed, 0)
    return count / microseconds * 1e6


def paths(questions: Questions) -> list[str]:
    return [f"/resolve?pod={pod}" for pod in questions.pods]


def lookups_per_second(url: str, questions: Questions, seconds: int) -> float:
    """GET /resolve at full load, with a sample of answers checked meanwhile."""
    with light_load(url, questions, per_second=20):
        return requests_per_second(url, paths(questions), seconds)
