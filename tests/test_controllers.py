"""With Kubernetes' real controllers and garbage collector at work."""

import json
import random

import pytest

from tests.support.cases import create_cases, label
from tests.support.objects import eventually, manifest, new_namespace, reference
from tests.support.questions import about, made_up, wait_cached
from tests.support.service import Service, run_cli


@pytest.fixture(scope="module")
def api(own_sandbox):
    return own_sandbox.api


@pytest.fixture(scope="module")
def service(own_sandbox):
    watched = "configmaps,clusterroles,pvc"
    with Service("--kubeconfig", own_sandbox.kubeconfig, "--watch", watched) as started:
        yield started


def fate(api, before):
    """What has become of a stored object, in the words of `gc`."""
    meta = before["metadata"]
    now = api.get(before["apiVersion"], before["kind"], meta["name"], meta.get("namespace"))
    if now is None:
        return "delete"
    kept = now["metadata"].get("ownerReferences") == meta.get("ownerReferences")
    return "keep" if kept else "drop_reference"


def assert_comes_true(api, predictions, objects):
    """Objects without a prediction of their own are not judged."""
    judged = [each for each in objects if each["metadata"]["uid"] in predictions]
    assert judged

    def all_came_true():
        assert [(label(each), fate(api, each)) for each in judged] == [
            (label(each), predictions[each["metadata"]["uid"]]) for each in judged
        ]
        return True

    eventually(all_came_true, 30)
    # "keep" is true before the collector has even looked, so let it work off its queue first.
    marker = api.create(
        manifest("ConfigMap", None, "default", generateName="m-", owners=[made_up()])
    )
    eventually(lambda: fate(api, marker) == "delete")
    all_came_true()


def random_graph(api, seed, bad_references):
    rng, namespace = random.Random(seed), new_namespace(api)
    objects = []
    for number in range(14):
        owners = [
            reference(each) for each in rng.sample(objects, min(number, rng.choice([1, 1, 2])))
        ]
        if rng.random() < 0.4 and bad_references:
            owners = [
                *owners[: rng.randrange(2)],
                rng.choice(bad_references) | {"uid": f"{seed}-{number}"},
            ]
        kind = rng.choice(["ConfigMap", "Deployment.apps", "Pod"])
        objects.append(api.create(manifest(kind, f"n{number}", namespace, owners=owners)))
    return objects


def test_every_finding_predicts_what_the_collector_does(own_sandbox, api, service):
    objects = [each for case in create_cases(api).values() for each in case.values()]
    bad = [made_up()] * 3 + [made_up("Gone", api_version="gone.example/v1")]
    for seed in range(5):
        objects += random_graph(api, seed, bad)
    wait_cached(service, *(each for each in objects if each["kind"] in ("Pod", "ConfigMap")))
    once = json.loads(
        run_cli("audit", "-A", "-ojson", "--kubeconfig", own_sandbox.kubeconfig).stdout
    )
    eventually(lambda: service.get("/audit").json["items"] == once["items"], 20)
    predictions = {each["object"]["uid"]: each["gc"] for each in once["items"]}
    assert set(predictions.values()) == {"delete", "drop_reference", "keep"}

    own_sandbox.start_controllers("garbagecollector")

    assert_comes_true(api, predictions, objects)
    vanished = service.get("/resolve", pod="owner-in-another-namespace/check").json
    assert (vanished["deleted"], vanished["problem"]["reason"]) == (True, "cross_namespace")


def test_every_preview_predicts_what_a_delete_does(own_sandbox, api, service):
    own_sandbox.start_controllers("garbagecollector")
    predictions, objects = {}, []
    for seed in range(10, 16):
        graph = random_graph(api, seed, [])
        wait_cached(service, *graph)
        preview = service.get("/dependents", **about(graph[2])).json["items"]
        predictions |= {each["metadata"]["uid"]: "keep" for each in graph if each is not graph[2]}
        predictions |= {each["object"]["uid"]: each["gc"] for each in preview}
        objects += graph
        api.delete(graph[2], propagationPolicy="Background")

    assert set(predictions.values()) == {"delete", "drop_reference", "keep"}
    assert_comes_true(api, predictions, objects)


def test_answers_follow_a_rollout_and_a_delete_and_leave_no_finding(own_sandbox, api, service):
    own_sandbox.start_controllers("deployment", "replicaset", "garbagecollector")
    namespace = new_namespace(api)
    wanted = manifest("Deployment.apps", "web", namespace)
    # No pod ever becomes ready here, so the rollout must not wait for one.
    wanted["spec"] |= {"replicas": 3, "strategy": {"rollingUpdate": {"maxUnavailable": 3}}}
    deployment = api.create(wanted)

    def answers(other_than=()):
        assert service.get("/audit", namespace=namespace).json["items"] == []
        pods = service.get("/pods", namespace=namespace, kind="deploy", name="web").json["items"]
        assert len(pods) == 3
        assert not {pod["pod"] for pod in pods} & set(other_than)
        return {pod["pod"]: service.get("/resolve", uid=pod["uid"]).json for pod in pods}

    first = eventually(answers)
    api.patch(deployment, {"spec": {"template": {"metadata": {"annotations": {"v": "2"}}}}})
    second = eventually(lambda: answers(other_than=first), 20)

    both = first | second
    assert {label(answer["controller"]) for answer in both.values()} == {"Deployment.apps/web"}
    assert len({answer["chain"][0]["name"] for answer in both.values()}) == 2

    api.delete(deployment, propagationPolicy="Background")
    findings = []

    def all_gone():
        findings.extend(service.get("/audit", namespace=namespace).json["items"])
        return service.get("/pods", namespace=namespace).json["items"] == []

    eventually(all_gone, 20)
    assert findings == []
    for name, lived in both.items():
        now = service.get("/resolve", pod=f"{namespace}/{name}").json
        assert (now["deleted"], now["status"], now["chain"]) == (True, "resolved", lived["chain"])
