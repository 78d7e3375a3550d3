"""Run the chosen scenarios and report. A missed target is a result; a wrong answer is a failure."""

import gc
import resource
import shlex
import signal
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

import msgspec

from benchmarks.bench import Bench
from benchmarks.drive.programs import checked_out, git
from benchmarks.errors import InvalidRun
from benchmarks.options import parse_options
from benchmarks.plot import write_plot
from benchmarks.progress import announce
from benchmarks.report import hardware, print_tables
from benchmarks.results import Finished, Results
from benchmarks.scenarios.catalog import OWN_CLUSTER, SCENARIOS
from resolver.sandbox import SandboxError, SandboxUnavailable


def main() -> None:
    results, path = _begin()
    _prepare_process()
    announce(f"Saving to {path}")
    results.save(path)
    try:
        _measure(results, path)
    except (InvalidRun, SandboxUnavailable) as error:
        announce(f"The benchmark failed: {error}")
    except KeyboardInterrupt:
        announce("Interrupted.")
    if results.finished:
        print_tables(results)
        write_plot(results, path.with_suffix(".png"))
        announce(f"Wrote {path} and {path.with_suffix('.png')}")
    if left := _left(results):
        sys.exit(f"Not measured: {', '.join(left)}. To go on: python -m benchmarks --resume {path}")


def _begin() -> tuple[Results, Path]:
    asked = parse_options(SCENARIOS, OWN_CLUSTER)
    if isinstance(asked, Path):
        try:
            return Results.load(asked), asked
        except (OSError, msgspec.DecodeError) as error:
            sys.exit(f"Cannot resume from {asked}: {error}")
    command = shlex.join(["python", "-m", "benchmarks", *sys.argv[1:]])
    return Results(command, hardware(), asked), asked.output / time.strftime("%Y%m%d-%H%M%S.json")


def _prepare_process() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # For 1,000 callers.
    gc.freeze()  # A pause to collect our own imports would be timed as the service's.


def _left(results: Results) -> list[str]:
    return [name for name in results.options.scenarios if name not in results.finished]


def _measure(results: Results, path: Path) -> None:
    options, revision = results.options, _revision()
    with ExitStack() as stack:
        program = stack.enter_context(checked_out(None))
        baseline = stack.enter_context(checked_out(options.baseline)) if options.baseline else None
        bench = Bench(options, program, baseline)
        stack.callback(bench.stop_sandbox)
        for name in _left(results):
            announce(name)
            scenario = (OWN_CLUSTER if options.kubeconfig else SCENARIOS)[name]
            if not scenario.shares_sandbox:
                bench.stop_sandbox()  # Even idle, it takes CPU.
            bench.sections, start = [], time.monotonic()
            # The others may still work, and the sandbox that they share took minutes to fill.
            try:
                scenario.measure(bench)
            except SandboxUnavailable:
                raise
            except (InvalidRun, SandboxError) as error:
                announce(f"{name} failed: {error}")
            except Exception:
                announce(f"{name} failed: {traceback.format_exc()}")
            else:
                seconds = time.monotonic() - start
                results.finished[name] = Finished(revision, seconds, bench.sections)
                results.save(path)


def _revision() -> str:
    try:
        return git("describe", "--always", "--dirty")
    except InvalidRun:  # Not a clone.
        return "an unknown revision"


if __name__ == "__main__":
    main()
