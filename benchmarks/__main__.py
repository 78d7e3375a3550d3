"""Run the chosen scenarios and report. A missed target is a result; a wrong answer is a failure."""

import gc
import signal
import sys
import time

from benchmarks.errors import InvalidRun
from benchmarks.options import Options, parse_options
from benchmarks.plot import write_plot
from benchmarks.progress import announce
from benchmarks.report import print_tables, write_json
from benchmarks.results import Results
from benchmarks.scenarios import real, simulated
from benchmarks.scenarios.own_cluster import own_cluster
from benchmarks.scenarios.snapshot import snapshot
from resolver.sandbox import SandboxError, SandboxUnavailable

_STANDALONE = {
    "replicasets": real.replica_sets,
    "custom": real.custom,
    "snapshot": snapshot,
    "scale": simulated.scale,
    "storm": simulated.storm,
    "churn": simulated.churn,
}


def main() -> None:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.freeze()  # A pause to collect our own imports would be timed as the service's.
    results = Results()
    try:
        _measure(results, options)
    except (InvalidRun, SandboxError, SandboxUnavailable) as error:
        sys.exit(f"The benchmark failed: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    finally:  # What was measured before a failure took minutes, and still holds.
        if results.sections:
            _report(results, options)


def _measure(results: Results, options: Options) -> None:
    if options.kubeconfig:
        own_cluster(results, options)
        return
    real.standard(results, options)
    for name, scenario in _STANDALONE.items():
        if name in options.scenarios:
            scenario(results, options)


def _report(results: Results, options: Options) -> None:
    print_tables(results, options)
    options.output.mkdir(parents=True, exist_ok=True)
    stem = options.output / time.strftime("%Y%m%d-%H%M%S")
    write_json(results, options, stem.with_suffix(".json"))
    write_plot(results, stem.with_suffix(".png"))
    announce(f"Wrote {stem}.json and {stem}.png")


if __name__ == "__main__":
    main()
