"""The command line."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from benchmarks.drive.programs import git
from benchmarks.errors import InvalidRun
from benchmarks.figures import TARGET_PODS
from resolver.sandbox import DEFAULT_VERSION

# The meaning, the least value, the default, and the default with --full.
_SIZES = {
    "pods": ("pods in the cluster", 100, 5000, TARGET_PODS),
    "runs": ("runs of which the median is reported", 1, 1, 3),
    "seconds": ("length of each load, and starts in each run", 1, 2, 3),
    "idle": ("seconds for which an idle sidecar is observed", 1, 16, 48),
    "events": ("watch events in a storm", 100, 30_000, 45_000),
    "replacements": ("pods replaced in churn", 100, 100_000, 1_000_000),
}


class Options(Struct, frozen=True):
    scenarios: list[str]
    pods: int
    runs: int
    seconds: int
    idle: int
    events: int
    replacements: int
    baseline: str | None
    """A commit."""
    kubernetes: str
    kubeconfig: Path | None
    context: str | None
    output: Path


class Choice(Protocol):
    @property
    def summary(self) -> str: ...

    @property
    def by_default(self) -> bool: ...


def parse_options(every: Mapping[str, Choice], read_only: Mapping[str, Choice]) -> Options | Path:
    """The options of a new run, or the file of the run to resume."""
    parser = _parser(every)
    given = vars(parser.parse_args())
    if resumed := given.pop("resume"):
        if len(sys.argv) > (2 if "=" in sys.argv[1] else 3):
            parser.error("--resume goes on with the run's own options, and takes no others")
        return Path(resumed)
    full = given.pop("full")
    for name, (_, _, quick_size, full_size) in _SIZES.items():
        given[name] = given[name] or (full_size if full else quick_size)

    allowed = read_only if given["kubeconfig"] else every
    if refused := [name for name in given["scenarios"] if name not in allowed]:
        parser.error(f"cannot run {', '.join(refused)}; choose from {', '.join(allowed)}")
    if given["context"] and not given["kubeconfig"]:
        parser.error("--context needs --kubeconfig")
    chosen = given["scenarios"] or [name for name, each in allowed.items() if each.by_default]
    given["scenarios"] = [name for name in allowed if name in chosen]
    return Options(**given)


def _parser(scenarios: Mapping[str, Choice]) -> argparse.ArgumentParser:
    def listed(by_default: bool) -> str:
        chosen = {name: each for name, each in scenarios.items() if each.by_default == by_default}
        return "\n".join(f"  {name:<13}{each.summary}" for name, each in chosen.items())

    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure kube-resolver. By default: a small cluster, for a few minutes.",
        epilog=f"scenarios:\n{listed(True)}\n\nonly when named:\n{listed(False)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="run only these")
    add("--full", action="store_true", help="at the size of the targets")
    add("--baseline", type=_commit, metavar="REV", help="compare with this git revision, in turns")
    add("--resume", metavar="FILE", help="measure what is missing from this JSON file of a run")
    for name, (text, least, quick, full) in _SIZES.items():
        defaults = f"{quick:,}; with --full, {full:,}"
        add(f"--{name}", type=_at_least(least), metavar="N", help=f"{text} ({defaults})")
    add("--kubernetes", default=DEFAULT_VERSION, metavar="VERSION", help="the sandbox's version")
    add("--kubeconfig", type=lambda text: Path(text).absolute(), help="only read this cluster")
    add("--context", help="a context of that kubeconfig")
    results = Path(__file__).with_name("results")
    add("--output", type=Path, default=results, metavar="FOLDER", help="for the JSON and the plot")
    return parser


def _commit(revision: str) -> str:
    try:
        return git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except InvalidRun as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number
