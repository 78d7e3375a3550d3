"""The rule that takes kubernetes-mixin's name gives what the mixin's own rules would."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy import mixin
from tests.deploy.programs import assert_query, selector
from tests.support.objects import manifest, new_namespace
from tests.support.questions import made_up, wait_cached

RECORD = "namespace_workload_pod:kube_pod_owner:relabel"
# What the ownership cases lack: the kinds above a pod, from the top down.
CHAINS = {
    "job": ["Job.batch"],
    "keda": ["ScaledJob.mixin.example.com", "Job.batch"],
    "tekton": ["PipelineRun.mixin.example.com", "TaskRun.mixin.example.com"],
    "job-of-a-pod": ["Pod", "Job.batch"],
    "replicaset-of-a-statefulset": ["StatefulSet.apps", "ReplicaSet.apps"],
    "job-of-a-deployment": ["Deployment.apps", "Job.batch"],
    "straight-from-a-deployment": ["Deployment.apps"],
}


@pytest.fixture(scope="module")
def _kinds(sandbox):
    for kind in ("ScaledJob", "PipelineRun", "TaskRun"):
        sandbox.api.install_crd("mixin.example.com", kind)


@pytest.fixture(scope="module")
def objects(_kinds, sandbox, cases):
    api, namespace, more = sandbox.api, new_namespace(sandbox.api), []

    def create(kind, name, **owners):
        more.append(api.create(manifest(kind, name, namespace, **owners)))
        return more[-1]

    for name, kinds in CHAINS.items():
        owner = None
        for level, kind in enumerate([*kinds, "Pod"]):
            owner = create(kind, f"{name}-{level}", controller=owner)
    create("Pod", "of-another-job", controller=made_up("Job", api_version="gone.example.org/v1"))
    loose = create("Job.batch", "loose", owners=[create("CronJob.batch", "not-its-controller")])
    create("Pod", "of-a-loose-job", controller=loose)
    return [*more, *(each for case in cases.values() for each in case.values())]


@pytest.fixture(scope="module")
def ours(service, objects):
    pods = [each for each in objects if each["kind"] == "Pod"]
    wait_cached(service, *pods)
    return [
        (sample.name, sample.labels)
        for namespace in sorted({each["metadata"]["namespace"] for each in pods})
        for family in text_string_to_metric_families(
            service.get("/metrics/pods", namespace=namespace).text
        )
        for sample in family.samples
    ]


@pytest.mark.parametrize("scraped", ["only ours", "only theirs", "both", "ours in one namespace"])
def test_the_series_equal_the_mixins(objects, ours, scraped, tmp_path):
    theirs = list(mixin.owner_series(objects))
    series = {
        "only ours": ours,
        "only theirs": theirs,
        "both": ours + theirs,
        "ours in one namespace": theirs + [s for s in ours if s[1]["namespace"] == "rollout"],
    }[scraped]

    expected = {selector(RECORD, labels): 1 for labels in mixin.recorded(theirs)}
    assert len(expected) > 30
    assert_query(tmp_path, {selector(*each): "1 1 1" for each in series}, RECORD, expected)


def test_our_own_series_has_the_finer_answer(ours, tmp_path):
    own = "namespace_workload_pod:kube_resolver_pod_owner:max"
    chosen = f'{own}{{pod=~"keda-2|tekton-2"}} or {own}{{namespace="operator-with-scale"}}'
    names = ("workload_type", "workload", "root_kind")
    rows = [
        ("job", "keda-1", "ScaledJob"),
        ("PipelineRun", "tekton-0", "PipelineRun"),
        ("Prometheus", "main", "Prometheus"),
    ]
    expected = {selector("", dict(zip(names, row, strict=True))): 1 for row in rows}
    query = f"count by ({', '.join(names)}) ({chosen})"
    assert_query(tmp_path, {selector(*each): "1 1 1" for each in ours}, query, expected)
