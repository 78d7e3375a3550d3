import http.client
import json
import re
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest

from resolver.sandbox.process import Process, free_ports
from tests.deploy.programs import (
    CHART,
    RULE_FILES,
    STRAY_AUTOSCALER,
    assert_query,
    kubectl,
    promtool_test,
    selector,
)
from tests.support.objects import eventually, manifest
from tests.support.questions import create_chain, made_up
from tests.support.tools import require

DASHBOARD = CHART / "files" / "dashboard.json"
RECORDED = [
    "namespace_workload_pod:kube_pod_owner:relabel",
    "namespace_workload_pod:kube_resolver_pod_owner:max",
]


def panel_queries():
    text = re.sub(r"\$(instance|namespace)", ".*", DASHBOARD.read_text())
    panels = json.loads(text.replace("$__rate_interval", "2m"))["panels"]
    return {panel["title"]: target["expr"] for panel in panels for target in panel["targets"]}


def test_the_rules_with_promtool():
    promtool_test(Path(__file__).with_name("rules-test.yaml"))


@pytest.mark.parametrize("resource", ["CPU", "Memory"])
def test_the_dashboard_counts_each_container_once(resource, tmp_path):
    web = {"workload": "web", "workload_type": "deployment"}
    worker = {"workload": "worker", "workload_type": "deployment"}
    guess = {"workload": "db", "workload_type": "statefulset"}
    root = {"root_kind": "Shop", "root_name": "main"}
    pods = {"a": web | root, "b": web | root, "c": worker | root}
    pods["d"] = guess | {"provisional": "true"}
    metric, values = {
        "CPU": ("container_cpu_usage_seconds_total", "0 60 120"),
        "Memory": ("container_memory_working_set_bytes", "1 1 1"),
    }[resource]
    series = {}
    for pod, labels in pods.items():
        for twice in ({"instance": "x", "pod": pod}, {"instance": "y", "pod": pod}):
            series[selector("kube_resolver_pod_owner", twice | labels)] = "1 1 1"
            series[selector(metric, twice | {"container": "main", "image": "main"})] = values
        # cAdvisor also reports the sum for the pod.
        series[selector(metric, {"pod": pod})] = values

    expected = {
        "workload": [(web, 2), (worker, 1), (guess | {"note": ", provisional"}, 1)],
        "root": [(root, 3), ({"root_kind": "unknown root"}, 1)],
    }
    for by, rows in expected.items():
        samples = {selector("", labels): value for labels, value in rows}
        assert_query(tmp_path, series, panel_queries()[f"{resource} by {by}"], samples)


@pytest.fixture
def prometheus(tmp_path):
    """Start Prometheus on a service, as docs/deploy.md has it, and return a way to query."""
    (port,) = free_ports(1)
    started = []

    def get(path):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200, body
        return json.loads(body)["data"]

    def start(service):
        # Under two names, it is to Prometheus what two replicas are.
        address = [f"127.0.0.1:{service.port}"]
        targets = [{"targets": address, "labels": {"instance": name}} for name in "ab"]
        pods = {"metrics_path": "/metrics/pods", "honor_labels": True}
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(file) for file in RULE_FILES],
            "scrape_configs": [
                {"job_name": "kube-resolver", "static_configs": targets},
                {"job_name": "kube-resolver-pods", "static_configs": targets, **pods},
            ],
        }
        (tmp_path / "prometheus.yml").write_text(json.dumps(config))
        command = [require("prometheus") / "prometheus", f"--web.listen-address=127.0.0.1:{port}"]
        process = Process(command, tmp_path / "prometheus.log")
        started.append(process)
        process.wait_until(lambda: process.logged("Server is ready"), 60)
        return lambda query: get(f"/api/v1/query?{urlencode({'query': query})}")["result"]

    yield start
    for process in started:
        process.kill()


def test_a_real_prometheus_feeds_the_rules_and_the_dashboard(sandbox, namespace, serve, prometheus):
    create_chain(sandbox.api, namespace)
    sandbox.api.create(manifest("ReplicaSet.apps", "orphan", namespace, controller=made_up()))
    sandbox.api.create(manifest("Pod", "bare", namespace))
    kubectl("create", "-n", namespace, "-f", STRAY_AUTOSCALER, cluster=sandbox)
    flags = ("--kubeconfig", sandbox.kubeconfig, "--namespace", namespace, "--autoscalers")
    query = prometheus(serve(*flags))

    eventually(lambda: len(query("kube_resolver_pod_owner")) == 4, timeout=60)
    labels = ("namespace", "pod", "workload", "workload_type")
    for name in RECORDED:
        recorded = eventually(lambda name=name: query(name))
        assert sorted(tuple(each["metric"][label] for label in labels) for each in recorded) == [
            (namespace, "bare", "bare", "barepod"),
            (namespace, "web-1-a", "web", "deployment"),
        ]

    texts = "".join(file.read_text() for file in [*RULE_FILES, DASHBOARD])
    names = set(re.findall(r"\bkube_resolver_\w+\b(?!:)", texts))
    # There is no cAdvisor here. The test above has the panels that need one.
    panels = [each for each in panel_queries().values() if "container_" not in each]
    for expression in [*names, *panels]:
        eventually(lambda expression=expression: query(expression), timeout=30)
