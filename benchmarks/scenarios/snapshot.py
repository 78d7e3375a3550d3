"""Serving from a dump, as `kubectl get -A -o json` writes it."""

import os
import tempfile
from pathlib import Path

import msgspec

from benchmarks.bench import Bench
from benchmarks.cluster.manifests import manifest
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.processes import serve
from benchmarks.drive.questions import Questions
from benchmarks.figures import Figure
from benchmarks.progress import announce


def snapshot(bench: Bench) -> None:
    shape = Shape.standard(bench.options.pods * 3)
    section, questions = bench.section("snapshot", shape), Questions.about(shape)
    with tempfile.TemporaryDirectory() as directory:
        dump = Path(directory, "cluster.json")
        announce(f"Writing a dump of {shape}")
        _write_dump(shape, dump)
        section.record(Figure.DUMP_SIZE, dump.stat().st_size / 2**20)
        for _ in bench.repeat():
            for side in bench.sides(section):
                with serve(side.program, "--snapshot", dump) as service:
                    questions.check(service.url)
                    side.runs.record(Figure.DUMP_READY, service.seconds_to_ready)
                    side.runs.record(Figure.DUMP_PEAK, service.peak_memory())


def _write_dump(shape: Shape, path: Path) -> None:
    with path.open("wb") as file:
        file.write(b'{\n    "apiVersion": "v1",\n    "items": [')
        separator = b"\n"
        for kind in shape.counts:
            for member in shape.members(kind):
                item = msgspec.json.format(msgspec.json.encode(manifest(member)), indent=4)
                file.write((separator + item).replace(b"\n", b"\n        "))
                separator = b",\n"
        file.write(b'\n    ],\n    "kind": "List"\n}\n')
        file.flush()
        os.fsync(file.fileno())  # Or the first run would share the machine with the writing.
