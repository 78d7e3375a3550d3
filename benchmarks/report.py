"""The results as a table and as JSON."""

import json
import os
import platform
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import psutil
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.figures import TARGET_PODS
from benchmarks.options import Options
from benchmarks.results import Results
from resolver import __version__

_VERDICTS = {True: "[green]met", False: "[bold red]MISSED", None: ""}


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {next(models, platform.machine())}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Python {platform.python_version()}"
    )


def print_tables(results: Results, options: Options) -> None:
    console = Console(width=None if sys.stdout.isatty() else 110, highlight=False)
    for section in results.sections:
        table = Table(title=section.title, title_justify="left", box=box.SIMPLE_HEAD)
        for heading in ("Figure", "Median", "", "Range", "Target", ""):
            table.add_column(heading, justify="right" if heading == "Median" else "left")
        for figure, median in section.medians().items():
            runs = section.runs[figure]
            spread = f"{rounded(min(runs))} to {rounded(max(runs))}" if len(runs) > 1 else ""
            verdict = _VERDICTS[figure.met_by(median)]
            table.add_row(
                figure.title, rounded(median), figure.unit, spread, figure.target, verdict
            )
        console.print(table, *sorted(section.notes))
    console.print(hardware())
    if options.kubeconfig or options.pods != TARGET_PODS:
        console.print(f"Targets are set for {TARGET_PODS:,} pods; fixed costs rule small clusters.")


def write_json(results: Results, options: Options, path: Path) -> None:
    document = {
        "command": shlex.join(["python", "-m", "benchmarks", *sys.argv[1:]]),
        "version": __version__,
        "hardware": hardware(),
        "options": asdict(options),
        "sections": [
            {
                "source": section.source,
                "cluster": section.cluster,
                "notes": sorted(section.notes),
                "figures": {
                    figure.name.lower(): {
                        "title": figure.title,
                        "unit": figure.unit,
                        "median": median,
                        "runs": section.runs[figure],
                        "target": figure.target,
                        "met": figure.met_by(median),
                    }
                    for figure, median in section.medians().items()
                },
            }
            for section in results.sections
        ],
    }
    path.write_text(json.dumps(document, indent=2, default=str) + "\n")
