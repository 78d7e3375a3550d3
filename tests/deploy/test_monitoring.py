import http.client
import json
import re
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
import yaml

from resolver.sandbox.process import Process, free_ports
from tests.support.objects import eventually, manifest, new_namespace
from tests.support.tools import require, unavailable

HERE = Path(__file__).parent
FILES = HERE.parents[1] / "deploy" / "chart" / "files"
RULE_FILES = [FILES / "alerts.yaml", FILES / "recording-rules.yaml"]


def test_the_rules_with_promtool():
    if not shutil.which("promtool"):
        unavailable("promtool is not installed; it is in Debian's prometheus package")
    subprocess.run(["promtool", "test", "rules", HERE / "rules-test.yaml"], check=True, timeout=60)


@pytest.fixture
def prometheus(tmp_path):
    """Start Prometheus on these services, as docs/deploy.md has it, and return a way to query."""
    (port,) = free_ports(1)
    started = []

    def get(path):
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            body = response.read()
        assert response.status == 200, body
        return json.loads(body)["data"]

    def start(*services):
        targets = [{"targets": [f"127.0.0.1:{service.port}" for service in services]}]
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


def test_a_real_prometheus_feeds_the_rules_and_the_dashboard(cluster, serve, prometheus, workload):
    shop = new_namespace(cluster.api)
    workload("apps/v1", "Deployment", "web", shop)
    workload("argoproj.io/v1alpha1", "Rollout", "canary", shop)
    gone = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone", "uid": "1234"}
    cluster.api.create(manifest("ReplicaSet.apps", "orphan", shop, controller=gone))
    cluster.api.create(manifest("Pod", "bare", shop))
    replicas = [serve("--kubeconfig", cluster.kubeconfig, "--namespace", shop) for _ in range(2)]
    query = prometheus(*replicas)

    eventually(lambda: len(query("kube_resolver_pod_owner")) == 6, timeout=60)
    recorded = eventually(lambda: query("namespace_workload_pod:kube_pod_owner:relabel"))
    labels = ("namespace", "pod", "workload", "workload_type")
    assert sorted(tuple(series["metric"][label] for label in labels) for series in recorded) == [
        (shop, "bare", "bare", "barepod"),
        (shop, "canary", "canary", "Rollout"),
        (shop, "web", "web", "deployment"),
    ]

    for file in RULE_FILES:
        for rule in yaml.safe_load(file.read_text())["groups"][0]["rules"]:
            for name in re.findall(r"kube_resolver_\w+", rule["expr"]):
                eventually(lambda name=name: query(name), timeout=30)

    dashboard = (FILES / "dashboard.json").read_text()
    for name in set(re.findall(r"kube_resolver_\w+", dashboard)):
        eventually(lambda name=name: query(name), timeout=30)
    dashboard = dashboard.replace("$instance", ".*").replace("$__rate_interval", "1m")
    for panel in json.loads(dashboard)["panels"]:
        for target in panel["targets"]:
            eventually(lambda target=target: query(target["expr"]), timeout=30)
