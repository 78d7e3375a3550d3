"""The harness works and is hard to fool. Nothing here depends on speed."""

import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from benchmarks import __main__ as harness
from benchmarks.cluster.shapes import Shape
from benchmarks.drive.programs import ROOT, checked_out
from benchmarks.drive.questions import Known
from benchmarks.errors import InvalidRun
from benchmarks.figures import Figure
from benchmarks.results import Results
from benchmarks.scenarios.catalog import Scenario
from tests.support.objects import manifest
from tests.support.tools import unavailable


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Runs the command, and gives the results that it saved."""
    monkeypatch.setattr(harness, "_prepare_process", lambda: None)

    def run(*arguments):
        sizes = [] if "--resume" in arguments else ["--seconds=1", f"--output={tmp_path}"]
        monkeypatch.setattr(sys, "argv", ["benchmarks", *map(str, arguments), *sizes])
        harness.main()
        return Results.load(*tmp_path.glob("*.json"))

    return run


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(harness, "write_plot", lambda *_: None)


def test_a_baseline_is_measured_beside_the_working_tree(bench, tmp_path, capsys):
    if not (ROOT / ".git").exists():
        unavailable("a baseline needs a git clone")

    (section,) = bench("storm", "--pods=100", "--events=200", "--baseline=HEAD").sections()

    (ours,), (theirs,) = section.runs.of(Figure.UPDATE_CPU), section.baseline.of(Figure.UPDATE_CPU)
    assert section.ratios(Figure.UPDATE_CPU) == [ours / theirs]
    assert capsys.readouterr().out.count(Figure.UPDATE_CPU.title) == 2
    assert next(tmp_path.glob("*.png")).read_bytes().startswith(b"\x89PNG")


def test_a_program_runs_its_own_compiled_code():
    with checked_out(None) as program:
        printed = program.output("-Bc", "import resolver.graph as g; print(g.__cached__, end='')")

        compiled = Path(printed.decode())
        assert compiled.is_relative_to(program.folder)
        assert compiled.exists()


@pytest.mark.usefixtures("no_plot")
@pytest.mark.parametrize(("fault", "kept"), [(InvalidRun, "ac"), (KeyboardInterrupt, "a")])
def test_a_run_resumes_with_what_did_not_finish(bench, tmp_path, monkeypatch, fault, kept):
    faults, measured = {"b": fault}, []

    def scenario(name, figure):
        def measure(running):
            running.section("simulated", "tiny").record(figure, running.options.pods)
            if name in faults:
                raise faults.pop(name)
            measured.append(name)

        return Scenario(measure, name)

    figures = {"a": Figure.READY, "b": Figure.MEMORY, "c": Figure.BARE}
    monkeypatch.setattr(harness, "SCENARIOS", {k: scenario(k, v) for k, v in figures.items()})
    monkeypatch.setattr(harness, "checked_out", nullcontext)

    with pytest.raises(SystemExit, match="Not measured: b"):
        bench("--pods=123")
    (path,) = tmp_path.glob("*.json")
    assert list(Results.load(path).finished) == list(kept)
    (section,) = bench("--resume", path).sections()

    assert sorted(measured) == ["a", "b", "c"]
    assert [section.runs.of(each) for each in figures.values()] == [[123]] * 3


def test_one_slow_relist_misses_its_target():
    assert Figure.RELIST_P99.met_by([1, 1, 99]) is False
    assert Figure.CHANGE_P99.met_by([1, 1, 99]) is True


@pytest.mark.usefixtures("no_plot")
def test_a_users_cluster_is_only_read(bench, own_sandbox, tmp_path):
    api = own_sandbox.api
    owner = api.create(manifest("StatefulSet.apps", "db", "default"))
    api.create(manifest("Pod", "db-0", "default", controller=owner))
    token = own_sandbox.token("resolver")
    kubeconfig = own_sandbox.write_kubeconfig(tmp_path / "kubeconfig", token=token)

    (section,) = bench("sync", f"--kubeconfig={kubeconfig}").sections()

    assert section.source == "own cluster"
    assert section.runs.of(Figure.CLUSTER_PODS) == [1]
    assert not section.runs.of(Figure.GO_READY)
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
