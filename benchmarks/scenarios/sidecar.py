"""An idle sidecar, with one namespace and the rights of the example in deploy/sidecar."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import parse_qs, urlsplit

import psutil
import yaml

from benchmarks.bench import Bench
from benchmarks.cluster.sandbox import filled_sandbox
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.processes import Service, serve, wait_until
from benchmarks.drive.programs import ROOT
from benchmarks.drive.questions import Questions, expect
from benchmarks.figures import Figure
from resolver.sandbox import Sandbox

_SHAPE = Shape.standard(100)
_SETTLING = 3
"""Seconds after a start, whose requests are not those of an idle process."""


def sidecar(bench: Bench) -> None:
    """Idle processes do not disturb each other, so all the runs go on at once."""
    section, (namespace,) = bench.section("sandbox", f"a sidecar of {_SHAPE}"), _SHAPE.namespaces()
    every = [side for _ in range(bench.options.runs) for side in bench.sides(section)]
    sides = {f"sidecar-{number}": side for number, side in enumerate(every)}
    with ExitStack() as stack:
        filled = filled_sandbox(_SHAPE, bench.options.kubernetes, audit=True, users=list(sides))
        sandbox = stack.enter_context(filled)
        _grant(sandbox, namespace, list(sides))
        services = {}
        for user, side in sides.items():
            path = sandbox.write_kubeconfig(sandbox.directory / user, token=sandbox.token(user))
            flags = "--kubeconfig", path, "--namespace", namespace
            services[user] = stack.enter_context(serve(side.program, *flags))
            Questions.about(_SHAPE).check(services[user].url)

        time.sleep(_SETTLING)
        earlier = sandbox.audit_events()
        time.sleep(bench.options.idle)
        later = sandbox.audit_events()[len(earlier) :]
        for user, side in sides.items():
            rate = len(_made_by(user, later)) / bench.options.idle
            side.runs.record(Figure.SIDECAR_MEMORY, services[user].memory())
            side.runs.record(Figure.SIDECAR_REQUESTS, 60 * (rate + _renewals(user, earlier)))
        for user, seconds in _seconds_to_notice(sandbox, services).items():
            sides[user].runs.record(Figure.OUTAGE_NOTICED, seconds)


def _grant(sandbox: Sandbox, namespace: str, users: list[str]) -> None:
    for each in yaml.safe_load_all((ROOT / "deploy/sidecar/component/rbac.yaml").read_text()):
        each["metadata"] = {"namespace": namespace, "name": "sidecar"}
        if each["kind"] == "RoleBinding":
            each["roleRef"]["name"] = "sidecar"
            each["subjects"] = [{"kind": "User", "name": user} for user in users]
        sandbox.api.create(each)


def _made_by(user: str, events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in events if each["user"].get("username") == user]


def _renewals(user: str, events: list[dict[str, Any]]) -> float:
    """Requests a second that will renew the open watches, which outlast the observation."""
    watches = [each for each in _made_by(user, events) if each["stage"] == "ResponseStarted"]
    queries = [parse_qs(urlsplit(each["requestURI"]).query) for each in watches]
    expect(f"{user} has watches in the audit log", bool(queries), True)
    return sum(1 / int(query["timeoutSeconds"][0]) for query in queries)


def _seconds_to_notice(sandbox: Sandbox, services: dict[str, Service]) -> dict[str, float]:
    noticed: dict[str, float] = {}

    def all_noticed() -> bool:
        for user, service in services.items():
            if user not in noticed and service.get("/status")["stale"]:
                noticed[user] = time.perf_counter() - start
        return len(noticed) == len(services)

    expect(
        "stale before the outage", any(s.get("/status")["stale"] for s in services.values()), False
    )
    with _frozen(sandbox):
        start = time.perf_counter()
        wait_until(all_noticed, "the outage to be noticed", timeout=60)
    return noticed


@contextmanager
def _frozen(sandbox: Sandbox) -> Iterator[None]:
    """The outage that is hardest to notice: connections stay open, and nothing comes."""
    flag = f"--secure-port={sandbox.port}"
    (server,) = (each for each in psutil.Process().children(True) if flag in each.cmdline())
    server.suspend()
    try:
        yield
    finally:
        server.resume()
