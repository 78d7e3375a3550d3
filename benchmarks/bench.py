"""What every scenario is given."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks.cluster.sandbox import filled_sandbox
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.programs import Program
from benchmarks.options import Options
from benchmarks.progress import announce
from benchmarks.results import Runs, Section
from resolver.sandbox import Sandbox


class Side(NamedTuple):
    """One of the versions that are compared, and where its figures go."""

    program: Program
    runs: Runs


class Bench:
    def __init__(self, options: Options, program: Program, baseline: Program | None) -> None:
        self.options = options
        self.program = program
        self.shape = Shape.standard(options.pods)
        self.sections: list[Section] = []
        """Those of the scenario that is running."""
        self._baseline = baseline
        self._run = 0
        self._sandbox: Sandbox | None = None
        self._cleanup = ExitStack()

    def section(self, source: str, cluster: object) -> Section:
        self.sections.append(Section(source, str(cluster)))
        return self.sections[-1]

    def repeat(self) -> Iterator[int]:
        for run in range(1, self.options.runs + 1):
            announce(f"  run {run} of {self.options.runs}")
            self._run = run
            yield run

    def sides(self, section: Section) -> list[Side]:
        """Who goes first changes with each run."""
        sides = [Side(self.program, section.runs)]
        if self._baseline:
            sides.insert(self._run % 2, Side(self._baseline, section.baseline))
        return sides

    def sandbox(self) -> Sandbox:
        """A real API server with `shape` in it. Scenarios share it, because filling it is slow."""
        if self._sandbox is None:
            filled = filled_sandbox(self.shape, self.options.kubernetes)
            self._sandbox = self._cleanup.enter_context(filled)
        return self._sandbox

    def stop_sandbox(self) -> None:
        self._sandbox = None
        self._cleanup.close()
