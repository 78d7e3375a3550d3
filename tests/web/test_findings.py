"""/audit, /check and /dependents, with the garbage collector off."""

import json

import pytest
import yaml

from tests.support.cases import label
from tests.support.objects import eventually, manifest, reference
from tests.support.questions import about, create_chain, made_up, wait_cached


def brief(document):
    return [(label(each["object"]), each["reason"], each["gc"]) for each in document["items"]]


def test_a_finding_says_what_will_happen_and_how_to_mend_it(service):
    (finding,) = service.get("/audit", namespace="owner-in-another-namespace").json["items"]

    assert (finding["severity"], finding["reference"]["name"]) == ("error", "checker-manager")
    assert "The garbage collector will delete this object. Use an owner" in finding["message"]


def test_filters_and_paging(service):
    warnings = service.get("/audit", severity="warning").json["items"]
    first = service.get("/audit", reason="cycle", namespace="cycle", limit=1).json
    second = service.get(
        "/audit", reason="cycle", namespace="cycle", **{"continue": first["continue"]}
    )

    assert {each["reason"] for each in warnings} == {"unserved_version"}
    assert [each[0] for each in brief(first) + brief(second.json)] == [
        "Deployment.apps/a",
        "ReplicaSet.apps/b",
    ]


def test_one_objects_findings(service, cases):
    uid = cases["cycle"]["Deployment.apps/a"]["metadata"]["uid"]

    assert brief(service.get("/audit", uid=uid).json) == [("Deployment.apps/a", "cycle", "keep")]
    assert service.get("/audit", uid=uid, namespace="deployment").json["items"] == []


def test_what_is_not_watched_is_listed_as_unchecked(service):
    unchecked = {each["kind"]: each["reason"] for each in service.get("/audit").json["unchecked"]}

    assert unchecked["Secret"] == unchecked["Node"] == "not_watched"
    assert not {"Pod", "Rollout", "ClusterRole"} & unchecked.keys()


def test_the_audit_follows_a_repair_and_skips_what_is_being_deleted(sandbox, service, namespace):
    api = sandbox.api
    mended, leaving = (
        api.create(manifest("Pod", name, namespace, owners=[made_up()], finalizers=["a.b/hold"]))
        for name in ("mended", "leaving")
    )
    eventually(lambda: len(service.get("/audit", namespace=namespace).json["items"]) == 2)

    api.patch(mended, {"metadata": {"ownerReferences": None}})
    api.delete(leaving)

    eventually(lambda: service.get("/audit", namespace=namespace).json["items"] == [])


def test_a_volume_that_lost_its_owner_is_found_when_owners_are_expected(sandbox, cases, serve):
    service = serve("--kubeconfig", sandbox.kubeconfig, "--expect-owner", "pvc")
    stray = manifest("PersistentVolumeClaim", "data-2", "stray-volume")

    assert service.get("/audit", namespace="database-volume").json["items"] == []
    (finding,) = service.get("/audit", namespace="stray-volume").json["items"]
    assert (finding["reason"], finding["severity"], finding["reference"]) == (
        "unowned",
        "info",
        None,
    )
    assert brief(service.post("/check", stray).json) == [
        ("PersistentVolumeClaim/data-2", "unowned", "keep")
    ]
    assert 'findings{reason="unowned",severity="info"} 1.0' in service.get("/metrics").text


def test_check_finds_what_applying_would_bring(service, cases):
    home = "deployment"
    good, elsewhere = cases[home]["Deployment.apps/web"], cases["bare-pod"]["Pod/p"]
    manifests = [
        manifest("ConfigMap", "fine", home, controller=good),
        manifest("ConfigMap", "abroad", home, controller=elsewhere),
        manifest(
            "ConfigMap", "mixed-up", home, owners=[good, reference(elsewhere, kind="Service")]
        ),
        manifest("ClusterRole.rbac.authorization.k8s.io", "global", controller=good),
        manifest("Deployment.apps", "web", home, owners=[cases[home]["Pod/p"]]),
    ]

    checked = service.post("/check", yaml.safe_dump_all(manifests).encode()).json

    assert brief(checked) == [
        ("ConfigMap/abroad", "cross_namespace", "delete"),
        ("ConfigMap/mixed-up", "identity_mismatch", "drop_reference"),
        ("ClusterRole.rbac.authorization.k8s.io/global", "namespaced_owner", "keep"),
        ("Deployment.apps/web", "cycle", "keep"),
    ]


def test_a_second_operator_is_told_who_the_controller_is(service, cases):
    case = "controller-and-plain-owner"
    kind, rival = (
        "AWSCluster.infrastructure.cluster.x-k8s.io",
        cases[case]["Cluster.cluster.x-k8s.io/prod"],
    )

    (finding,) = service.post("/check", manifest(kind, "prod", case, controller=rival)).json[
        "items"
    ]

    assert (finding["reason"], finding["severity"]) == ("controller_conflict", "error")
    assert "XCluster prod is already its controller" in finding["message"]
    assert "non-controller owner reference" in finding["message"]
    assert service.post("/check", manifest(kind, "prod", case, owners=[rival])).json["items"] == []
    assert service.post("/check", cases[case][f"{kind}/prod"]).json["items"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b'{"kind": "Pod"', "the body"),
        (manifest("Pod", "p", owners=[made_up()]), "no namespace"),
        (manifest("Pod", "p", "default", owners=[made_up(uid="")]), "needs apiVersion"),
        (manifest("Pod", "p", "default", ownerReferences=[{"kind": "Pod"}]), "missing required"),
    ],
)
def test_check_names_what_is_wrong_with_its_input(service, body, cause):
    response = service.post("/check", body)

    assert response.status == 400
    assert cause in response.json["message"]


def test_dependents_show_what_a_delete_takes_along(sandbox, service, namespace):
    api = sandbox.api
    control_plane, replicas, pod = create_chain(api, namespace)
    anchor = api.create(manifest("StatefulSet.apps", "anchor", namespace))
    data_plane = api.create(
        manifest("Deployment.apps", "data", namespace, controller=control_plane)
    )
    shared = api.create(manifest("Job.batch", "shared", namespace, owners=[replicas, anchor]))
    worker = api.create(manifest("Pod", "worker", namespace, controller=shared))
    wait_cached(service, control_plane, replicas, pod, anchor, data_plane, shared, worker)

    preview = service.get("/dependents", **about(control_plane)).json

    assert [
        (label(d["object"]), d["owner"]["name"], d["depth"], d["gc"]) for d in preview["items"]
    ] == [
        ("Deployment.apps/data", "web", 1, "delete"),
        ("ReplicaSet.apps/web-1", "web", 1, "delete"),
        ("Job.batch/shared", "web-1", 2, "drop_reference"),
        ("Pod/web-1-a", "web-1", 2, "delete"),
        ("Pod/worker", "shared", 3, "keep"),
    ]
    assert '"kind": "Secret"' in json.dumps(preview["unchecked"])
