"""The scenarios that need the real API server. They share one, because filling it is slow."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from benchmarks.cluster.seed import seed
from benchmarks.cluster.shapes import ROLLOUT, Shape
from benchmarks.drive.processes import serve, wait_until
from benchmarks.drive.questions import Questions
from benchmarks.errors import InvalidRun
from benchmarks.options import Options
from benchmarks.progress import announce, repeat
from benchmarks.results import Results
from benchmarks.scenarios import sync
from benchmarks.scenarios.changes import changes
from benchmarks.scenarios.listings import audit, listings
from benchmarks.scenarios.lookups import lookups
from benchmarks.scenarios.relist import relist
from resolver.sandbox import Sandbox

_COLD = {"sync", "plain", "relist", "lookups"}
_WARM = {"listings", "audit", "changes"}


def standard(results: Results, options: Options) -> None:
    chosen = set(options.scenarios)
    if not chosen & (_COLD | _WARM):
        return
    shape = Shape.standard(options.pods)
    section = results.section("sandbox", shape)
    questions = Questions.about(shape)
    seconds = options.seconds

    def run(**scenarios: Callable[[], None]) -> None:
        for name, scenario in scenarios.items():
            for _ in repeat(name, options.runs if name in chosen else 0):
                scenario()

    with _filled_sandbox(shape, options) as sandbox:
        run(
            sync=lambda: sync.beside_peers(section, sandbox, shape, questions),
            relist=lambda: relist(section, sandbox, shape, questions),
            plain=lambda: sync.plain_client(section, sandbox, shape),
            lookups=lambda: lookups(
                section, questions, seconds, "--kubeconfig", sandbox.kubeconfig
            ),
        )
        if chosen & _WARM:
            with serve("--kubeconfig", sandbox.kubeconfig) as service:
                run(
                    listings=lambda: listings(section, service, questions, seconds, shape),
                    audit=lambda: audit(section, service, questions, seconds, sandbox.api),
                    changes=lambda: changes(section, service, sandbox.api, shape, seconds),
                )


def replica_sets(results: Results, options: Options) -> None:
    _sync_only(results, options, "replicasets", Shape.replica_set_heavy(options.pods // 10))


def custom(results: Results, options: Options) -> None:
    _sync_only(results, options, "custom", Shape.custom_owners(options.pods // 3))


def _sync_only(results: Results, options: Options, name: str, shape: Shape) -> None:
    section = results.section("sandbox", shape)
    with _filled_sandbox(shape, options) as sandbox:
        for _ in repeat(name, options.runs):
            sync.beside_peers(section, sandbox, shape, Questions.about(shape))


@contextmanager
def _filled_sandbox(shape: Shape, options: Options) -> Iterator[Sandbox]:
    def fill(etcd_url: str) -> None:
        announce(f"Writing {shape} to etcd")
        seed(shape, etcd_url)
        announce("Waiting for the API server to load them")

    with Sandbox(options.kubernetes, seed=fill, progress=announce, start_timeout=600) as sandbox:
        if shape.workload_kind == ROLLOUT:
            group, version = ROLLOUT.api_version.split("/")
            sandbox.api.install_crd(group, ROLLOUT.name, version=version, scale="selector")
        # Readiness does not wait for the watch caches, and whoever came first would pay for them.
        wait_until(partial(_caches_warm, sandbox, shape), "the API server's watch caches")
        yield sandbox


def _caches_warm(sandbox: Sandbox, shape: Shape) -> bool:
    try:
        sync.download(shape, sandbox.url, sandbox)
    except InvalidRun:  # A 429, while they fill.
        time.sleep(1)
        return False
    return True
