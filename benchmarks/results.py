"""The figures of a run, and the file in which they are saved as each scenario ends."""

import os
import statistics
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from benchmarks.figures import Figure
from benchmarks.options import Options


class Runs(dict[str, list[float]]):
    """What each run measured, by the figure's name."""

    def record(self, figure: Figure, value: float) -> None:
        self.setdefault(figure.name.lower(), []).append(value)

    def of(self, figure: Figure) -> list[float]:
        return self.get(figure.name.lower(), [])


class Section(Struct):
    """The figures that were measured on one cluster."""

    source: str
    """sandbox, simulated, snapshot or own cluster."""
    cluster: str
    runs: Runs = msgspec.field(default_factory=Runs)
    baseline: Runs = msgspec.field(default_factory=Runs)
    notes: set[str] = set()

    @property
    def title(self) -> str:
        return f"{self.source.capitalize()}: {self.cluster}"

    def record(self, figure: Figure, value: float) -> None:
        self.runs.record(figure, value)

    def medians(self) -> dict[Figure, float]:
        return {each: statistics.median(runs) for each in Figure if (runs := self.runs.of(each))}

    def ratios(self, figure: Figure) -> list[float]:
        """Over the baseline, within each run."""
        pairs = zip(self.runs.of(figure), self.baseline.of(figure), strict=False)
        return [ours / theirs for ours, theirs in pairs if theirs]


class Finished(Struct):
    revision: str
    seconds: float
    sections: list[Section]


class Results(Struct):
    command: str
    hardware: str
    options: Options
    finished: dict[str, Finished] = {}
    """By scenario. One that failed or was cut short has nothing here."""

    @classmethod
    def load(cls, path: Path) -> "Results":
        return msgspec.json.decode(path.read_bytes(), type=cls, dec_hook=lambda to, each: to(each))

    def save(self, path: Path) -> None:
        """Whenever the machine stops, the file is whole."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        with draft.open("wb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(self, enc_hook=str)) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def sections(self) -> Iterable[Section]:
        """Those of the same cluster are merged."""
        merged: dict[str, Section] = {}
        for each in (each for scenario in self.finished.values() for each in scenario.sections):
            section = merged.setdefault(each.title, Section(each.source, each.cluster))
            section.runs.update(each.runs)
            section.baseline.update(each.baseline)
            section.notes |= each.notes
        return merged.values()
