"""The harness works and is hard to fool. Nothing here depends on speed."""

import json
import subprocess
import sys

import pytest

from benchmarks.cluster.shapes import Shape
from benchmarks.drive.processes import ROOT
from benchmarks.drive.questions import Known
from benchmarks.errors import InvalidRun
from benchmarks.figures import Figure
from tests.support.objects import manifest
from tests.support.tools import KUBERNETES_VERSION, require, require_control_plane


def bench(output, *arguments):
    require("wrk")
    command = [sys.executable, "-m", "benchmarks", "--seconds=1", f"--output={output}", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    (report,) = output.glob("*.json")
    assert report.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    return done.stdout, json.loads(report.read_text())["sections"]


def test_a_tiny_run_reports_every_figure(tmp_path):
    require_control_plane()
    sizes = ["--pods=200", "--events=1000", "--replacements=1000"]

    table, sections = bench(tmp_path, *sizes, f"--kubernetes={KUBERNETES_VERSION}")

    assert {section["source"] for section in sections} == {"sandbox", "snapshot", "simulated"}
    figures = {name: each for section in sections for name, each in section["figures"].items()}
    assert set(figures) == {figure.name.lower() for figure in Figure}
    for figure in figures.values():
        assert figure["title"] in table
        assert (figure["met"] is None) == (figure["target"] is None)


def test_a_users_cluster_is_only_read(own_sandbox, tmp_path):
    api = own_sandbox.api
    owner = api.create(manifest("StatefulSet.apps", "db", "default"))
    api.create(manifest("Pod", "db-0", "default", controller=owner))
    token = own_sandbox.token("resolver")
    kubeconfig = own_sandbox.write_kubeconfig(tmp_path / "kubeconfig", token=token)

    _, (section,) = bench(tmp_path, "sync", f"--kubeconfig={kubeconfig}")

    assert section["source"] == "own cluster"
    assert "go_ready" not in section["figures"]
    events = own_sandbox.audit_events()
    verbs = {event["verb"] for event in events if event["user"].get("username") == "resolver"}
    assert verbs == {"get", "list", "watch"}


def test_another_workload_is_a_wrong_answer():
    shape = Shape.standard(100)
    pod = shape.pod(0)

    def answer(workload):
        return {
            "status": "resolved",
            "object": {"namespace": pod.namespace, "name": pod.name},
            "chain": [{"uid": pod.owner.uid}, {"uid": pod.owner.owner.uid}],
            "controller": {"uid": workload.uid},
        }

    Known.of(pod).check(answer(shape.workload(0)))
    with pytest.raises(InvalidRun, match="wrong answer"):
        Known.of(pod).check(answer(shape.workload(1)))
