import base64
import json
from pathlib import Path

import pytest
import yaml

import resolver
from tests.support.objects import RBAC, eventually, grant, manifest, new_namespace
from tests.support.questions import bearer
from tests.support.tools import KUBERNETES_VERSION

CHART = Path(__file__).parents[2] / "deploy" / "chart"
NAME = "kube-resolver"
EVERYTHING = {
    "webhook": {"enabled": True},
    "networkPolicy": {"enabled": True},
    "monitoring": {
        "labels": {"release": "prometheus"},
        "serviceMonitor": {"enabled": True, "podOwners": True},
        "alerts": True,
        "recordingRule": True,
        "dashboard": True,
    },
    "podLabels": {"team": "platform"},
    "nodeSelector": {"pool": "system"},
    "tolerations": [{"operator": "Exists"}],
    "image": {"pullSecrets": [{"name": "pull"}]},
}
# What these operators put above a pod, from the top down.
OPERATOR_CHAINS = {
    "ray.io": ["RayCronJob", "RayJob", "RayCluster"],
    "sparkoperator.k8s.io": ["SparkConnect"],
    "workloads.kubeblocks.io": ["InstanceSet", "Instance"],
}


@pytest.fixture
def chart(helm):
    def run(command, namespace, values, *flags, check=True):
        args = (command, NAME, CHART, "-n", namespace, "-f-", *flags)
        if command == "template":  # It does not ask the cluster.
            args += (f"--kube-version={KUBERNETES_VERSION}",)
        return helm(*args, stdin=json.dumps(values), check=check)

    return run


def by_kind(text):
    return {each["kind"]: each for each in yaml.safe_load_all(text) if each}


def assert_resolves(service, headers, namespace, name, api_version, kind):
    answer = service.get("/resolve", headers, pod=f"{namespace}/{name}").json
    assert (answer["status"], answer["controller"]["kind"]) == ("resolved", kind)
    query = {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name}
    target = service.get("/target", headers, **query).json
    assert (target["valid"], target["selector"]) == (True, f"app={name}")


def test_cluster_wide_install(cluster, chart, restricted, run_pod, refusals, workload):
    shop = new_namespace(cluster.api)
    workload("apps/v1", "Deployment", "web", shop)
    workload("argoproj.io/v1alpha1", "Rollout", "canary", shop)
    chart("install", restricted, {})
    assert cluster.api.get("policy/v1", "PodDisruptionBudget", NAME, restricted)
    service, container = run_pod(NAME, restricted)

    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        request = container[probe]["httpGet"]
        assert request["scheme"] == "HTTPS"
        assert service.get(request["path"]).status == 200
    admin = bearer(cluster, "admin")
    assert_resolves(service, admin, shop, "web", "apps/v1", "Deployment")
    assert_resolves(service, admin, shop, "canary", "argoproj.io/v1alpha1", "Rollout")
    assert service.get("/resolve", pod=f"{shop}/web").status == 401
    assert service.get("/resolve", bearer(cluster, "bob"), pod=f"{shop}/web").status == 403
    assert refusals(restricted) == []


def test_default_rights_reach_the_top_of_operators_chains(cluster, chart, restricted, run_pod):
    shop = new_namespace(cluster.api)
    for group, kinds in OPERATOR_CHAINS.items():
        owner = None
        for kind in kinds:
            cluster.api.install_crd(group, kind)
            owner = cluster.api.create(manifest(f"{kind}.{group}", group, shop, controller=owner))
        cluster.api.create(manifest("Pod", group, shop, controller=owner))
    chart("install", restricted, {})
    service, _ = run_pod(NAME, restricted)

    admin = bearer(cluster, "admin")
    answers = {
        group: service.get("/resolve", admin, pod=f"{shop}/{group}").json
        for group in OPERATOR_CHAINS
    }
    assert {group: each["problem"] for group, each in answers.items() if each["problem"]} == {}
    for group, kinds in OPERATOR_CHAINS.items():
        assert [link["kind"] for link in reversed(answers[group]["chain"])] == kinds


def test_namespaced_install(cluster, chart, kubectl, restricted, run_pod, refusals, workload):
    shop, bank, other = (new_namespace(cluster.api) for _ in range(3))
    workload("argoproj.io/v1alpha1", "Rollout", "canary", shop)
    workload("example.com/v1", "Widget", "own", bank)
    widgets = {"apiGroups": ["example.com"], "resources": ["widgets"]}
    chart("install", restricted, {"namespaces": [shop, bank], "rbac": {"extraKinds": [widgets]}})
    service, _ = run_pod(NAME, restricted)

    admin = bearer(cluster, "admin")
    assert_resolves(service, admin, shop, "canary", "argoproj.io/v1alpha1", "Rollout")
    assert_resolves(service, admin, bank, "own", "example.com/v1", "Widget")
    assert service.get("/resolve", admin, pod=f"{other}/web").json["error"] == "out_of_scope"
    assert refusals(restricted) == []
    account = f"--as=system:serviceaccount:{restricted}:{NAME}"
    assert (
        kubectl("auth", "can-i", "get", "pods", "-n", other, account, check=False).stdout == "no\n"
    )

    # As the ServiceMonitor scrapes it, for a Prometheus with rights in one namespace.
    pods = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
    grant(cluster.api, "alice", [pods], shop)
    scrape = service.get("/metrics/pods", bearer(cluster, "alice"), namespace=shop)
    assert 'workload="canary"' in scrape.text


def test_rights_are_read_only_and_named(chart):
    rendered = yaml.safe_load_all(chart("template", "tools", {}).stdout)
    rules = [rule for each in rendered for rule in each.get("rules", ())]
    assert {verb for rule in rules for verb in rule["verbs"]} == {"get", "list", "watch"}
    assert not {"secrets", "nodes"} & {name for rule in rules for name in rule["resources"]}
    assert [rule for rule in rules if "*" in json.dumps(rule)] == [
        {"apiGroups": ["*"], "resources": ["*/scale"], "verbs": ["get"]}
    ]


def test_a_labelled_cluster_role_adds_a_kind(cluster, chart, kubectl, restricted):
    def allowed():
        account = f"--as=system:serviceaccount:{restricted}:{NAME}"
        done = kubectl("auth", "can-i", "list", "widgets.example.com", "-A", account, check=False)
        return done.stdout == "yes\n"

    chart("install", restricted, {"tls": {"source": "none"}})
    assert not allowed()
    role = manifest(f"ClusterRole.{RBAC}", "widgets", labels={"aggregate-to-kube-resolver": "true"})
    rule = {"apiGroups": ["example.com"], "resources": ["widgets"], "verbs": ["list"]}
    cluster.api.create(role | {"rules": [rule]})
    cluster.start_controllers("clusterrole-aggregation")
    try:
        eventually(allowed, timeout=30)
    finally:
        cluster.stop_controllers()


def test_the_webhook_warns_with_a_certificate_kept_across_upgrades(
    cluster, chart, kubectl, restricted, run_pod
):
    # The webhook is registered by hand: a Service's address leads nowhere in a sandbox.
    shop = new_namespace(cluster.api)
    values = {"namespaces": [shop]}
    chart("install", restricted, values)
    upgrade = chart(
        "upgrade", restricted, values | {"webhook": {"enabled": True}}, "--dry-run=server", "-ojson"
    )
    rendered = by_kind(json.loads(upgrade.stdout)["manifest"])
    kubectl("replace", "-f-", stdin=json.dumps(rendered["Deployment"]))
    service, _ = run_pod(NAME, restricted)
    configuration = rendered["ValidatingWebhookConfiguration"]
    client = configuration["webhooks"][0]["clientConfig"]
    client["url"] = service.url + client.pop("service")["path"]
    cluster.api.create(configuration)

    gone = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "long-gone", "uid": "1234"}
    pod = json.dumps(manifest("Pod", "orphan", shop, controller=gone))
    try:
        eventually(
            lambda: "long-gone" in kubectl("create", "--dry-run=server", "-f-", stdin=pod).stderr
        )
    finally:
        cluster.api.delete(configuration)


def test_every_option_together(chart, kubectl, restricted):
    rendered = by_kind(chart("template", restricted, EVERYTHING).stdout)

    (webhook,) = rendered["ValidatingWebhookConfiguration"]["webhooks"]
    assert webhook["failurePolicy"] == "Ignore"
    assert webhook["clientConfig"]["caBundle"] == rendered["Secret"]["data"]["ca.crt"]
    _, pods = rendered.pop("ServiceMonitor")["spec"]["endpoints"]
    assert (pods["path"], pods["honorLabels"]) == ("/metrics/pods", True)
    assert rendered.pop("PrometheusRule")["spec"]["groups"] == [
        group
        for file in ("alerts.yaml", "recording-rules.yaml")
        for group in yaml.safe_load((CHART / "files" / file).read_text())["groups"]
    ]
    dashboard = json.loads((CHART / "files" / "dashboard.json").read_text())
    assert json.loads(rendered["ConfigMap"]["data"]["kube-resolver.json"]) == dashboard
    # What is left is of built-in kinds, which the API server can judge.
    built_in = yaml.safe_dump_all(rendered.values())
    kubectl("create", "--dry-run=server", "--validate=strict", "-f-", stdin=built_in)


def test_certificates_from_elsewhere(chart):
    def render(tls, **webhook):
        values = {"tls": tls, "webhook": {"enabled": True, **webhook}}
        rendered = by_kind(chart("template", "tools", values).stdout)
        assert "Secret" not in rendered
        (volume,) = rendered["Deployment"]["spec"]["template"]["spec"]["volumes"]
        return rendered, volume["secret"]["secretName"], rendered["ValidatingWebhookConfiguration"]

    _, mounted, hooks = render({"source": "secret", "secretName": "mine"}, caBundle="PEM")
    assert mounted == "mine"
    assert base64.b64decode(hooks["webhooks"][0]["clientConfig"]["caBundle"]) == b"PEM"

    rendered, mounted, hooks = render({"source": "certManager", "issuerRef": {"name": "ca"}})
    assert mounted == rendered["Certificate"]["spec"]["secretName"]
    assert f"{NAME}.tools.svc" in rendered["Certificate"]["spec"]["dnsNames"]
    assert hooks["metadata"]["annotations"] == {"cert-manager.io/inject-ca-from": f"tools/{NAME}"}


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicaCount": 3}, "replicaCount"),
        ({"auth": "off"}, "auth"),
        ({"rbac": {"extraKinds": [{"apiGroups": [""], "resources": ["secrets"]}]}}, "extraKinds"),
        ({"rbac": {"extraKinds": [{"apiGroups": [""], "resources": ["*"]}]}}, "extraKinds"),
        ({"tls": {"source": "secret"}}, "tls.secretName"),
        ({"tls": {"source": "certManager"}}, "tls.issuerRef"),
        ({"tls": {"source": "none"}, "webhook": {"enabled": True}}, "needs TLS"),
        ({"monitoring": {"recordingRule": True, "serviceMonitor": {"enabled": True}}}, "podOwners"),
    ],
)
def test_values_that_cannot_work_are_refused(chart, values, named):
    done = chart("template", "tools", values, check=False)
    assert done.returncode != 0
    assert named in done.stderr


def test_the_chart_is_for_this_version(helm):
    helm("lint", "--strict", CHART)
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == resolver.__version__
