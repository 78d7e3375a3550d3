"""Asking the service about stored objects, and comparing what it says."""

from tests.support.cases import CASES, label
from tests.support.objects import eventually, manifest

WORKLOAD_RULES = [
    {"apiGroups": [group], "resources": resources, "verbs": ["get", "list", "watch"]}
    for group, resources in {
        "": ["pods", "replicationcontrollers"],
        "apps": ["deployments", "replicasets", "statefulsets", "daemonsets"],
        "batch": ["jobs", "cronjobs"],
    }.items()
]
# The outline of the pod that `create_chain` makes by default.
FULL = ("resolved", ["ReplicaSet.apps/web-1", "Deployment.apps/web"])


def bearer(sandbox, user):
    return {"Authorization": f"Bearer {sandbox.token(user)}"}


def about(stored):
    """The query parameters that name a stored object."""
    return {
        "apiVersion": stored["apiVersion"],
        "kind": stored["kind"],
        "namespace": stored["metadata"].get("namespace"),
        "name": stored["metadata"]["name"],
    }


def create_chain(api, namespace, name="web", **pod_metadata):
    """A Deployment, its ReplicaSet and its pod: NAME, NAME-1 and NAME-1-a."""
    deployment = api.create(manifest("Deployment.apps", name, namespace))
    replicas = api.create(
        manifest("ReplicaSet.apps", f"{name}-1", namespace, controller=deployment)
    )
    pod = api.create(manifest("Pod", f"{name}-1-a", namespace, controller=replicas, **pod_metadata))
    return deployment, replicas, pod


def made_up(kind="ReplicaSet", name="gone", api_version="apps/v1", uid="no-such-uid"):
    """A reference to nothing."""
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": uid}


def outline(answer):
    """An answer as (status or reason, chain); an error as (code, None)."""
    if "error" in answer:
        return answer["error"], None
    verdict = answer["problem"]["reason"] if answer["problem"] else answer["status"]
    return verdict, [label(link) for link in answer["chain"]]


def assert_expected(answer, expected):
    chain = [label(link) for link in answer["chain"]]
    assert answer["status"] == expected["status"]
    assert (answer["problem"] or {}).get("reason") == expected.get("reason")
    assert label(answer["controller"]) == expected["controller"]
    assert chain == expected["chain"]
    top = chain[-1] if chain else label(answer["object"])
    assert label(answer["root"]) == (None if answer["problem"] else top)


def case_findings(items, cases):
    """The findings about the cases' objects, and the findings that the cases expect."""
    case_of = {each["metadata"]["uid"]: name for name in cases for each in cases[name].values()}
    found = [
        (case_of[each["object"]["uid"]], label(each["object"]), each["reason"], each["gc"])
        for each in items
        if each["object"]["uid"] in case_of
    ]
    expected = [(name, *row) for name, case in CASES.items() for row in case.get("findings", ())]
    return sorted(found), sorted(expected)


def api_calls(sandbox, user="resolver"):
    """The requests for resources that a user has made, from the API server's audit log."""
    return [
        event["objectRef"] | {"verb": event["verb"], "uri": event["requestURI"]}
        for event in sandbox.audit_events()
        if event["user"].get("username") == user and "objectRef" in event
    ]


def kind_status(service, kind):
    rows = [each for each in service.get("/status").json["kinds"] if each["kind"] == kind]
    return rows[0] if rows else {"state": "unwatched"}


def wait_cached(service, *objects):
    """Wait until the watches have delivered these objects: a uid is never looked up live."""
    queries = [{"uid": each["metadata"]["uid"]} for each in objects]

    def all_found():
        results = service.post("/resolve", {"queries": queries}).json["results"]
        return not any("error" in result for result in results)

    eventually(all_found)


def ask_pod(service, namespace, name="web-1-a"):
    return service.get("/resolve", pod=f"{namespace}/{name}").json


def is_current(service):
    return {each["state"] for each in service.get("/status").json["kinds"]} == {"synced"}
