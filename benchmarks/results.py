"""The figures of a run, grouped by the cluster that they were measured on."""

import statistics
from dataclasses import dataclass, field

from benchmarks.figures import Figure


@dataclass
class Section:
    source: str
    """sandbox, simulated, snapshot or own cluster."""
    cluster: str
    runs: dict[Figure, list[float]] = field(default_factory=dict)
    notes: set[str] = field(default_factory=set)

    @property
    def title(self) -> str:
        return f"{self.source.capitalize()}: {self.cluster}"

    def record(self, figure: Figure, value: float) -> None:
        self.runs.setdefault(figure, []).append(value)

    def medians(self) -> dict[Figure, float]:
        return {each: statistics.median(self.runs[each]) for each in Figure if each in self.runs}


class Results:
    def __init__(self) -> None:
        self._sections: dict[tuple[str, str], Section] = {}

    def section(self, source: str, cluster: object) -> Section:
        return self._sections.setdefault((source, str(cluster)), Section(source, str(cluster)))

    @property
    def sections(self) -> list[Section]:
        return [section for section in self._sections.values() if section.runs]
