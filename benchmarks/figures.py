"""Every figure that is measured, in the order of the report, with its target if it has one."""

import operator
from enum import Enum

TARGET_PODS = 150_000
"""The size of cluster for which the targets are set."""

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


class Figure(Enum):
    READY = "Process start to ready", "s"
    DOWNLOAD = "Floor: download the lists undecoded", "s"
    GO_READY = "Go owner graph: start to synced", "s"
    SPEEDUP = "Faster to ready than the Go owner graph", "x", ">=", 3
    MEMORY = "Memory when synced", "MiB"
    IDLE_MEMORY = "Memory of an idle process", "MiB"
    GO_MEMORY = "Go owner graph: memory when synced", "MiB"
    MEMORY_SHARE = "Memory as a share of the Go owner graph's", "%", "<=", 10
    BYTES_PER_OBJECT = "Memory per object above idle", "B", "<=", 700
    SYNC_PEAK = "Peak memory in the first sync, over synced", "x", "<=", 1.3

    PLAIN_PODS = "Plain client: pods listed", ""
    PLAIN_READY = "Plain client: time to list them", "s"
    PLAIN_MEMORY = "Plain client: memory", "MiB"
    PLAIN_LOOKUPS = "Plain client: look-ups, a GET per hop", "/s"

    FIRST_LOOKUPS = "GET /resolve, in the first seconds after a start", "/s"
    LOOKUPS = "GET /resolve, of pods asked about before", "/s"
    WARM_MEMORY = "Memory after asking about up to 150,000 pods", "MiB"
    BARE = "Floor: a bare aiohttp handler", "/s"
    BARE_SHARE = "GET /resolve as a share of the bare handler", "%", ">=", 70
    BATCH = "POST /resolve, pods", "/s"
    BATCH_GAIN = "POST /resolve over single requests", "x", ">=", 4
    QUIET_P99 = "/resolve p99 at light load", "ms"

    RELIST = "A full relist of pods", "s"
    RELIST_PEAK = "Peak memory in a relist, over synced", "x", "<=", 1.3
    RELIST_P99 = "/resolve p99 during a relist", "ms", "<", 50

    CHANGE_RATE = "Ownership changes written", "/s"
    CHANGE_P99 = "Write acknowledged to watch applied, p99", "ms", "<", 50

    SCRAPE = "A full /metrics/pods", "s"
    SCRAPE_P99 = "/resolve p99 during /metrics/pods", "ms", "<", 50
    PODS = "A full /pods", "s"
    PODS_P99 = "/resolve p99 during /pods", "ms", "<", 50
    WORKLOADS = "A full /workloads", "s"
    WORKLOADS_P99 = "/resolve p99 during /workloads", "ms", "<", 50
    AUDIT = "The slowest /audit", "s", "<=", 2
    AUDIT_P99 = "/resolve p99 during /audit", "ms", "<", 50

    DUMP_SIZE = "Size of the JSON dump", "MiB"
    DUMP_READY = "Process start to ready, from the dump", "s", "<", 30
    DUMP_PEAK = "Peak memory while loading it", "MiB"

    TIME_GROWTH = "Time to ready, over a tenth of the pods", "x", "<=", 12
    MEMORY_GROWTH = "Memory, over a tenth of the pods", "x", "<=", 12
    # "As fast", "almost nothing" and "flat" need numbers; these leave room for noise only.
    LOOKUPS_KEPT = "Look-up rate, as a share of that at a tenth", "%", ">=", 90

    UPDATES = "Events absorbed: ownership unchanged", "/s", ">=", 20_000
    UPDATE_CPU = "CPU per event: ownership unchanged", "us", "<=", 10
    REPLACEMENTS = "Events absorbed: pods deleted and added", "/s", ">=", 20_000
    REPLACEMENT_CPU = "CPU per event: pods deleted and added", "us"

    CHURNED = "Pods replaced", ""
    CHURN_MEMORY = "Memory after the replacements", "MiB"
    CHURN_GROWTH = "Memory growth once deleted pods are at their cap", "%", "<=", 5

    def __init__(self, title: str, unit: str, comparison: str = "", bound: float = 0) -> None:
        self.title = title
        self.unit = unit
        self.comparison = comparison
        self.bound = bound

    @property
    def target(self) -> str | None:
        return f"{self.comparison} {self.bound:,}" if self.comparison else None

    def met_by(self, value: float) -> bool | None:
        return bool(_COMPARISONS[self.comparison](value, self.bound)) if self.comparison else None
