"""Starting the service and the harness's own servers, and reading what they use."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.drive.http import Client
from benchmarks.errors import InvalidRun
from resolver.sandbox.process import free_ports

ROOT = Path(__file__).parents[2]


def memory(pid: int | str, field: str = "VmRSS") -> float:
    """Resident MiB: now or, with VmHWM, at the peak. Polling could miss a peak."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def wait_until(condition: Callable[[], bool], what: str, timeout: float = 600) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise InvalidRun(f"waited {timeout:.0f} s for {what}")
        time.sleep(0.02)


@dataclass(frozen=True)
class Service:
    url: str
    pid: int
    seconds_to_ready: float

    def get(self, path: str) -> Any:
        with Client(self.url) as client:
            return client.get(path)

    def pod_status(self) -> Any:
        return next(kind for kind in self.get("/status")["kinds"] if kind["kind"] == "Pod")

    def objects(self) -> int:
        return sum(kind["objects"] for kind in self.get("/status")["kinds"])

    def memory(self) -> float:
        return memory(self.pid)

    def peak_memory(self) -> float:
        return memory(self.pid, "VmHWM")

    def cpu_seconds(self) -> float:
        times = psutil.Process(self.pid).cpu_times()
        return times.user + times.system


@contextmanager
def serve(*arguments: object) -> Iterator[Service]:
    """Run `kube-resolver serve`, timed from before the process exists until it is ready."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"

    def ready() -> bool:
        try:
            with Client(url) as client:
                client.read("/readyz")
        except (ConnectionError, InvalidRun):
            return False
        return True

    start = time.perf_counter()
    with _run(ready, "resolver", "serve", "--listen", f"127.0.0.1:{port}", *arguments) as pid:
        yield Service(url, pid, time.perf_counter() - start)


@contextmanager
def run_server(name: str, *arguments: object) -> Iterator[str]:
    """Run a module of `benchmarks.servers`, and give its host and port."""
    (port,) = free_ports(1)

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with _run(listening, f"benchmarks.servers.{name}", port, *arguments):
        yield f"127.0.0.1:{port}"


@contextmanager
def _run(ready: Callable[[], bool], module: str, *arguments: object) -> Iterator[int]:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    # The developer's own settings would change what is measured.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("KUBE_RESOLVER_")}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log) as child,
    ):
        try:
            wait_until(lambda: child.poll() is not None or ready(), f"{module} to be ready")
            if child.poll() is not None:
                raise InvalidRun(f"{module} exited with status {child.returncode}")
            yield child.pid
        except (InvalidRun, OSError) as error:
            log.seek(0)
            tail = log.read()[-2000:].decode(errors="replace")
            raise InvalidRun(f"{error}\nThe log of {module} ends:\n{tail}") from error
        finally:
            child.kill()
