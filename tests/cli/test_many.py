"""`resolve` for many objects: by name, by label and from files."""

import json
from collections import Counter

import pytest
import yaml

from tests.support.command import invoke
from tests.support.objects import grant, manifest, new_namespace
from tests.support.questions import WORKLOAD_RULES, api_calls

TEAMS = 20
PODS = [f"p{number}" for number in range(2 * TEAMS)]


@pytest.fixture(scope="module")
def fleet(sandbox):
    """A namespace in which one Deployment has 20 ReplicaSets of two pods, and its objects."""
    namespace, create = new_namespace(sandbox.api), sandbox.api.create
    top = create(manifest("Deployment.apps", "web", namespace))
    sets = [
        create(manifest("ReplicaSet.apps", f"web-{number}", namespace, controller=top))
        for number in range(TEAMS)
    ]
    labels = [{"n": str(n)} | ({"tier": "ab"[n % 2]} if n % 3 else {}) for n in range(len(PODS))]
    pods = [
        create(manifest("Pod", name, namespace, controller=sets[n // 2], labels=labels[n]))
        for n, name in enumerate(PODS)
    ]
    return namespace, [top, *sets], pods


def results(done):
    return json.loads(done.stdout)["results"]


def names(done):
    return [each["object"]["name"] for each in results(done)]


@pytest.mark.parametrize(
    ("asked", "calls"),
    [
        (PODS[:4], {"get pods": 4, "get replicasets": 2, "get deployments": 1}),
        (PODS, {"list pods": 1, "list replicasets": 1, "get deployments": 1}),
        (["-l", "n"], {"list pods": 1, "list replicasets": 1, "get deployments": 1}),
        (["-l", "n<2"], {"list pods": 1, "get replicasets": 1, "get deployments": 1}),
        (["-f", "-"], {"list replicasets": 1, "get deployments": 1}),
    ],
)
def test_an_owner_is_read_once_and_many_objects_cost_a_list(sandbox, cli, fleet, asked, calls):
    namespace, _, pods = fleet
    before = len(api_calls(sandbox, "admin"))

    done = cli("resolve", *asked, "-n", namespace, "-o", "json", stdin=yaml.safe_dump_all(pods))

    made = api_calls(sandbox, "admin")[before:]
    assert Counter(f"{call['verb']} {call['resource']}" for call in made) == calls
    assert {each["controller"]["name"] for each in results(done)} == {"web"}


def test_without_the_right_to_list_each_is_read_alone(sandbox, cli, fleet):
    namespace, *_ = fleet
    grant(sandbox.api, "getter", [rule | {"verbs": ["get"]} for rule in WORKLOAD_RULES], namespace)
    common = ("resolve", "-n", namespace, "--as", "getter")

    assert cli(*common, *PODS, "-o", "name").stdout == "deployment.apps/web\n"
    refused = cli(*common, "-l", "n")
    assert (refused.returncode, "pods could not be listed" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    "selector",
    [
        "tier=a",
        "tier==b,n!=1",
        "tier!=a",
        "tier",
        "!tier",
        "tier=",
        " tier in (a, b) , n notin (1,2)",
        "tier notin (a)",
        "n>30,n<35",
    ],
)
def test_a_dump_selects_what_the_api_server_does(cli, fleet, selector):
    namespace, owners, pods = fleet
    arguments = ("resolve", "-l", selector, "-n", namespace, "-o", "json")

    dumped = invoke(*arguments, "--snapshot", "-", stdin="\n".join(map(json.dumps, owners + pods)))

    assert results(dumped) == results(cli(*arguments))
    assert bool(results(dumped)) == (selector != "tier=")


def test_a_namespace_that_a_dump_lacks_is_not_taken_for_empty(fleet):
    dump = "\n".join(map(json.dumps, fleet[2]))

    done = invoke("resolve", "-l", "n", "-n", "elsewhere", "--snapshot", "-", stdin=dump)

    assert (done.returncode, "elsewhere" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        (["db-1", "debug", "db-1"], ["db-1", "debug", "db-1"]),
        (["deploy/web", "db-0"], ["web", "db-0"]),
        (["sts", "db", "orders-postgres"], ["db", "orders-postgres"]),
        (["po", "db-0", "db-1"], ["db-0", "db-1"]),
        (["rollouts", "checkout", "checkout"], ["checkout", "checkout"]),
    ],
)
def test_names_as_kubectl_takes_them(sample, words, found):
    assert names(sample("resolve", *words, "-o", "json")) == found


def test_a_name_that_fails_does_not_hide_the_others(sample):
    shown = sample("resolve", "db-0", "nope", "orphan")
    document = sample("resolve", "db-0", "nope", "-o", "json")

    assert [line.split() for line in shown.stdout.splitlines()] == [
        ["NAMESPACE", "NAME", "STATUS", "CONTROLLER", "ROOT"],
        ["shop", "Pod/db-0", "resolved", "StatefulSet/db", "StatefulSet/db"],
        ["legacy", "Pod/orphan", "broken", "(owner_missing)", "-", "-"],
    ]
    assert shown.stderr.startswith("error: no Pod nope")
    assert [each.get("error") for each in results(document)] == [None, "not_found"]
    assert (shown.returncode, document.returncode) == (1, 1)
    assert sample("resolve", "db-0", "nokind/x").returncode == 2


def test_names_for_kubectl_leave_out_a_guess(sample):
    done = sample("resolve", "db-0", "db-1", "deploy/adapter", "debug", "-o", "name")

    assert done.stdout == "statefulset.apps/db\n"
    assert [line.split()[3] for line in done.stderr.splitlines()] == [
        "Deployment/adapter.",
        "Pod/debug.",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_names(sample, encoding):
    text = "\r\npod/db-0\r\ndeployment.apps/web\r\n\r\ndebug\r\n"

    done = sample("resolve", "-f", "-", "-o", "json", stdin=text.encode(encoding))

    assert names(done) == ["db-0", "web", "debug"]


def test_a_manifest_with_no_references_keeps_those_of_the_stored_object(sample):
    manifests = [
        manifest("Pod", "db-0", "shop"),
        manifest("Pod", "db-0", "shop", ownerReferences=[]),
        manifest("Pod", "new", "shop"),
    ]

    done = sample("resolve", "-f", "-", "-o", "json", stdin=yaml.safe_dump_all(manifests))

    assert [each["status"] for each in results(done)] == ["resolved", "unowned", "unowned"]
