"""The command line."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.figures import TARGET_PODS
from resolver.sandbox import DEFAULT_VERSION

SCENARIOS = {
    "sync": "time and memory to ready, beside the Go owner graph and a bare download",
    "plain": "kubernetes_asyncio's models and a GET per hop, at 15,000 pods or fewer",
    "lookups": "GET and POST /resolve at full load, beside a bare handler",
    "listings": "/resolve during a full /metrics/pods, /pods and /workloads",
    "audit": "/audit, and /resolve during it",
    "changes": "from a write to the new answer, at 100 changes a second",
    "relist": "memory and /resolve during a full relist",
    "replicasets": "sync, with a tenth of the pods and seven ReplicaSets to each",
    "custom": "sync, with a third of the pods and custom resources for owners",
    "snapshot": "loading a JSON dump",
    "scale": "ten times the pods (simulated)",
    "storm": "watch events as fast as they are taken (simulated)",
    "churn": "memory while pods are replaced (simulated)",
}
READ_ONLY = ("sync", "lookups", "listings")

_QUICK = {"pods": 5000, "runs": 1, "seconds": 2, "events": 50_000, "replacements": 100_000}
_FULL = {"pods": TARGET_PODS, "runs": 3, "seconds": 5, "events": 200_000, "replacements": 1_000_000}
_SIZES = {
    "pods": "pods in the cluster",
    "runs": "runs of which the median is reported",
    "seconds": "length of each load",
    "events": "watch events in a storm",
    "replacements": "pods replaced in churn",
}


@dataclass(frozen=True)
class Options:
    scenarios: list[str]
    pods: int
    runs: int
    seconds: int
    events: int
    replacements: int
    kubernetes: str
    kubeconfig: Path | None
    context: str | None
    output: Path


def parse_options() -> Options:
    parser = _parser()
    given = vars(parser.parse_args())
    full = given.pop("full")
    for name, value in (_FULL if full else _QUICK).items():
        given[name] = given[name] or value

    allowed = READ_ONLY if given["kubeconfig"] else tuple(SCENARIOS)
    if refused := [name for name in given["scenarios"] if name not in allowed]:
        parser.error(f"cannot run {', '.join(refused)}; choose from {', '.join(allowed)}")
    if given["context"] and not given["kubeconfig"]:
        parser.error("--context needs --kubeconfig")
    slow = () if full else ("replicasets", "custom")
    given["scenarios"] = given["scenarios"] or [name for name in allowed if name not in slow]
    return Options(**given)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure kube-resolver. By default: a small cluster, for about a minute.",
        epilog="scenarios:\n" + "\n".join(f"  {k:<13}{text}" for k, text in SCENARIOS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="run only these")
    add("--full", action="store_true", help="every scenario, at the size of the targets")
    for name, text in _SIZES.items():
        defaults = f"{_QUICK[name]:,}; with --full, {_FULL[name]:,}"
        least = 100 if name in ("pods", "events", "replacements") else 1
        add(f"--{name}", type=_at_least(least), metavar="N", help=f"{text} ({defaults})")
    add("--kubernetes", default=DEFAULT_VERSION, metavar="VERSION", help="the sandbox's version")
    add("--kubeconfig", type=lambda text: Path(text).absolute(), help="only read this cluster")
    add("--context", help="a context of that kubeconfig")
    results = Path(__file__).with_name("results")
    add("--output", type=Path, default=results, metavar="FOLDER", help="for the JSON and the plot")
    return parser


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number
