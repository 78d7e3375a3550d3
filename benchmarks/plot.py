"""The results as a picture: a panel for each comparison that was measured."""

import math
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.report import rounded
from benchmarks.results import Results

_OURS = "kube-resolver"
_PANELS = {
    "Start to ready, seconds": {
        Figure.READY: _OURS,
        Figure.STATE_READY: "with pod state",
        Figure.DUMP_READY: _OURS,
        Figure.GO_READY: "Go owner graph",
        Figure.DOWNLOAD: "download only",
    },
    "Memory, MiB": {
        Figure.MEMORY: _OURS,
        Figure.STATE_MEMORY: "with pod state",
        Figure.CHURN_MEMORY: f"{_OURS} after churn",
        Figure.GO_MEMORY: "Go owner graph",
    },
    "Pods resolved a second": {
        Figure.LOOKUPS: _OURS,
        Figure.BATCH: f"{_OURS}, batches",
        Figure.LIBRARY_LOOKUPS: "in process",
        Figure.BARE: "constant reply",
        Figure.PLAIN_LOOKUPS: "a GET per hop",
    },
    "p99, milliseconds": {
        Figure.QUIET_P99: "/resolve",
        Figure.RELIST_P99: "during a relist",
        Figure.SCRAPE_P99: "during /metrics/pods",
        Figure.PODS_P99: "during /pods",
        Figure.WORKLOADS_P99: "during /workloads",
        Figure.AUDIT_P99: "during /audit",
        Figure.CHANGE_P99: "write to answer",
        Figure.STREAM_P99: "event to line",
        Figure.FAN_OUT_P99: "event to 100 lines",
    },
    "Watch events a second": {Figure.UPDATES: "updates", Figure.REPLACEMENTS: "replacements"},
}
_PEERS = {Figure.GO_READY, Figure.GO_MEMORY, Figure.DOWNLOAD, Figure.BARE, Figure.PLAIN_LOOKUPS}


def write_plot(results: Results, path: Path) -> None:
    from matplotlib.figure import Figure as Canvas  # Slow to load, and needed only at the end.

    panels = [
        (f"{title}\n{section.title}", labels, bars)
        for section in results.sections()
        for title, labels in _PANELS.items()
        if (bars := {each: value for each, value in section.medians().items() if each in labels})
    ]
    # A lone bar compares nothing, and the table has its figure.
    panels = [panel for panel in panels if len(panel[2]) > 1] or panels
    rows = max(1, math.ceil(len(panels) / 2))
    canvas = Canvas(figsize=(13, 0.4 + 2.1 * rows), layout="constrained")
    canvas.suptitle(results.hardware, fontsize=10)
    for position, (title, labels, bars) in enumerate(panels, 1):
        axes = canvas.add_subplot(rows, 2, position)
        drawn = axes.barh(
            [labels[figure] for figure in bars],
            list(bars.values()),
            color=[_colour(figure, value) for figure, value in bars.items()],
        )
        axes.bar_label(drawn, [rounded(value) for value in bars.values()], padding=3)
        axes.set_title(title, loc="left", fontsize=9)
        axes.set_ylim(max(len(bars), 3) - 0.5, -0.5)
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    canvas.savefig(path, dpi=110)


def _colour(figure: Figure, value: float) -> str:
    if figure.met_by([value]) is False:
        return "tab:red"
    return "tab:gray" if figure in _PEERS else "tab:blue"
