"""Serving from a dump, as `kubectl get -A -o json` writes it."""

import tempfile
from pathlib import Path

import msgspec

from benchmarks.cluster.manifests import manifest
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.processes import serve
from benchmarks.drive.questions import Questions
from benchmarks.figures import Figure
from benchmarks.options import Options
from benchmarks.progress import announce, repeat
from benchmarks.results import Results


def snapshot(results: Results, options: Options) -> None:
    shape = Shape.standard(options.pods)
    section = results.section("snapshot", shape)
    with tempfile.TemporaryDirectory() as directory:
        dump = Path(directory, "cluster.json")
        announce(f"Writing a dump of {shape}")
        _write_dump(shape, dump)
        section.record(Figure.DUMP_SIZE, dump.stat().st_size / 2**20)
        for _ in repeat("snapshot", options.runs):
            with serve("--snapshot", dump) as service:
                Questions.about(shape).check(service.url)
                section.record(Figure.DUMP_READY, service.seconds_to_ready)
                section.record(Figure.DUMP_PEAK, service.peak_memory())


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
