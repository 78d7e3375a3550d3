"""--auth kubernetes: a caller learns nothing that the API server would not tell it."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.objects import grant, manifest, new_namespace, reference
from tests.support.proxy import Proxy
from tests.support.questions import (
    WORKLOAD_RULES,
    api_calls,
    bearer,
    create_chain,
    made_up,
    outline,
)
from tests.support.service import Service


class World:
    """Carol may read the workloads of `home`. Nothing about `secret` may reach her."""

    def __init__(self, sandbox):
        api = sandbox.api
        self.home, self.secret = new_namespace(api), new_namespace(api)
        grant(api, "carol", WORKLOAD_RULES, self.home)
        self.chain = create_chain(api, self.home)
        self.hidden = create_chain(api, self.secret, "classified")
        theirs = self.hidden[2]
        api.create(manifest("Pod", "probe", self.home, controller=reference(theirs, name="x")))
        api.create(manifest("Pod", "classified-child", self.secret, owners=[self.chain[0]]))
        self.config = api.create(manifest("ConfigMap", "settings", self.home))
        top = api.create(manifest("Provider.pkg.crossplane.io", f"classified-{self.home}"))
        revision = manifest("ProviderRevision.pkg.crossplane.io", self.home, controller=top)
        api.create(manifest("Pod", "managed", self.home, controller=api.create(revision)))
        self.carol = bearer(sandbox, "carol")
        self.admin = bearer(sandbox, "admin")


@pytest.fixture(scope="module")
def world(sandbox, cases):
    return World(sandbox)


@pytest.fixture(scope="module")
def guarded(sandbox, world):
    with Service(
        "--kubeconfig", sandbox.kubeconfig, "--auth", "kubernetes", "--log-level", "debug"
    ) as started:
        yield started
    assert sandbox.token("carol") not in started.log_text


@pytest.mark.parametrize("header", [None, "Bearer", "Basic abc", "Bearer made-up", "Bearer \xe9"])
def test_without_a_valid_token_only_the_probes_and_the_page_answer(guarded, header):
    headers = {"Authorization": header} if header else {}
    for path in ("/resolve", "/pods", "/audit", "/status", "/metrics", "/metrics/pods"):
        response = guarded.get(path, headers)
        assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    for path in ("/livez", "/healthz", "/readyz", "/"):
        assert guarded.get(path, headers).status == 200


def test_a_caller_reads_its_own_namespace_and_no_other(guarded, world):
    def status(path, **query):
        return guarded.get(path, world.carol, **query).status

    assert (
        guarded.get("/resolve", world.carol, pod=f"{world.home}/web-1-a").json["root"]["name"]
        == "web"
    )
    for path in ("/pods", "/workloads", "/audit", "/metrics/pods"):
        statuses = [status(path, namespace=each) for each in (world.home, world.secret, None)]
        assert statuses == [200, 403, 403]
        assert guarded.get(path, world.admin).status == 200
    for name in ("classified", "absent"):
        for path in ("/resolve", "/target", "/dependents"):
            assert status(path, kind="deploy", name=name, namespace=world.secret) == 403
    assert status("/resolve", pod="web-1-a") == status("/resolve", pod="absent") == 403
    assert status("/resolve", kind="cm", name="settings", namespace=world.home) == 403


def test_nothing_of_another_namespace_leaks(guarded, world):
    uid, home = world.hidden[2]["metadata"]["uid"], {"namespace": world.home}
    queries = [{"uid": uid}, {"pod": f"{world.home}/probe"}, {"pod": f"{world.home}/managed"}]

    def everything(headers):
        responses = [
            guarded.post("/resolve", {"queries": queries}, headers),
            *(
                guarded.get(path, headers, **home)
                for path in ("/audit", "/pods", "/workloads", "/metrics/pods")
            ),
            guarded.get("/dependents", headers, kind="deploy", name="web", **home),
            guarded.get("/status", headers),
        ]
        assert {response.status for response in responses} == {200}
        return [response.text for response in responses]

    assert all("classified" in text for text in everything(world.admin)[:5])
    texts = everything(world.carol)
    assert not [text for text in texts if "classified" in text or world.secret in text]
    assert [outline(each)[0] for each in json.loads(texts[0])["results"]] == [
        "not_found",
        "owner_missing",
        "forbidden",
    ]


def test_forged_references_cannot_probe_for_objects(guarded, world):
    def verdicts(owner):
        pod = manifest("Pod", "new", world.home, controller=owner)
        (answer,) = guarded.post("/resolve", {"queries": [{"object": pod}]}, world.carol).json[
            "results"
        ]
        checked = guarded.post("/check", pod, world.carol).json
        return outline(answer)[0], [each["reason"] for each in checked["items"]]

    assert verdicts(world.chain[1]) == ("resolved", [])
    assert verdicts(world.hidden[1]) == verdicts(made_up()) == ("owner_missing", ["owner_missing"])
    for name in ("settings", "absent"):
        assert verdicts(reference(world.config, name=name)) == ("forbidden", [])
    assert guarded.post("/check", manifest("Pod", "p", world.secret), world.carol).status == 403


def test_decisions_are_cached_and_made_up_tokens_cannot_flood_the_server(sandbox, guarded, world):
    def reviews():
        return sum(call["resource"].endswith("reviews") for call in api_calls(sandbox, "admin"))

    def status(headers):
        return guarded.get("/pods", headers, namespace=world.home).status

    before = reviews()
    assert {status(world.carol) for _ in range(30)} == {200}
    assert reviews() - before <= 12

    with ThreadPoolExecutor(16) as pool:
        statuses = list(pool.map(status, ({"Authorization": f"Bearer x{n}"} for n in range(1000))))

    assert set(statuses) == {401, 503}
    assert reviews() - before < 500
    assert status(world.carol) == 200


def test_the_check_fails_closed(sandbox, world, serve, tmp_path):
    with Proxy(sandbox.port) as proxy:
        kubeconfig = sandbox.write_kubeconfig(tmp_path / "config", server=proxy.url)
        service = serve("--kubeconfig", kubeconfig, "--auth", "kubernetes")
        proxy.refuse()

        response = service.get("/resolve", world.admin, pod=f"{world.home}/web-1-a")

    assert (response.status, response.json["error"]) == (503, "unavailable")
