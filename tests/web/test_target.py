import pytest

from tests.support.cases import label
from tests.support.objects import eventually, manifest
from tests.support.questions import about, api_calls


def target(service, stored):
    return service.get("/target", **about(stored)).json


def test_a_selector_is_spelled_as_kubernetes_spells_it(sandbox, service, namespace):
    wanted = manifest("Deployment.apps", "web", namespace)
    wanted["spec"]["template"]["metadata"]["labels"] |= {"tier": "b", "zone": "1"}
    wanted["spec"]["selector"]["matchExpressions"] = [
        {"key": "zone", "operator": "Exists"},
        {"key": "tier", "operator": "In", "values": ["b", "a"]},
        {"key": "env", "operator": "NotIn", "values": ["dev"]},
        {"key": "canary", "operator": "DoesNotExist"},
    ]
    stored = sandbox.api.create(wanted)
    scale = sandbox.api.request(
        "GET", f"/apis/apps/v1/namespaces/{namespace}/deployments/web/scale"
    )

    assert target(service, stored)["selector"] == scale["status"]["selector"]


def test_a_cron_job_without_labels_has_no_selector(sandbox, service, namespace):
    wanted = manifest("CronJob.batch", "nightly", namespace)
    del wanted["spec"]["jobTemplate"]["spec"]["template"]["metadata"]

    assert target(service, sandbox.api.create(wanted))["reason"] == "no_selector"


@pytest.mark.parametrize(
    ("case", "asked", "reason", "instead"),
    [
        ("deployment", "ReplicaSet.apps/web-1", "not_topmost", ["Deployment.apps/web"]),
        ("deployment", "Pod/p", "not_scalable", ["Deployment.apps/web"]),
        (
            "operator-without-scale",
            "Kibana.kibana.k8s.elastic.co/logs",
            "not_scalable",
            ["Deployment.apps/logs-kb"],
        ),
        ("owner-recreated", "ReplicaSet.apps/web-1", "broken", []),
    ],
)
def test_an_invalid_target_says_what_to_target_instead(
    service, cases, case, asked, reason, instead
):
    verdict = target(service, cases[case][asked])

    assert (verdict["valid"], verdict["reason"]) == (False, reason)
    assert list(map(label, verdict["instead"])) == instead


def test_a_selector_is_cached_but_not_for_a_successor(sandbox, service, namespace):
    wanted = manifest("Rollout.argoproj.io", "web", namespace)
    first = sandbox.api.create(wanted)

    assert {target(service, first)["selector"] for _ in range(5)} == {"app=web"}
    calls = [call for call in api_calls(sandbox) if call.get("namespace") == namespace]
    assert [call.get("subresource") for call in calls].count("scale") == 1

    sandbox.api.delete(first)
    second = sandbox.api.create(wanted | {"status": {"replicas": 1, "selector": "app=new"}})
    eventually(lambda: target(service, second).get("selector") == "app=new")
