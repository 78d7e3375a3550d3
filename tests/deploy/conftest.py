import base64
import json
import subprocess
from functools import partial

import pytest

from resolver.web.address import parse_address
from tests.support.objects import manifest, new_namespace
from tests.support.tools import require, start_sandbox

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.fixture(scope="session")
def cluster():
    """Not the shared sandbox: these tests add webhooks, controllers and real operators' kinds."""
    with start_sandbox() as started:
        started.api.install_crd("argoproj.io", "Rollout", version="v1alpha1", scale="selector")
        started.api.install_crd("example.com", "Widget", scale="selector")
        yield started


@pytest.fixture
def restricted(cluster):
    """A new namespace that enforces the strictest Pod Security level."""
    name = new_namespace(cluster.api)
    cluster.api.patch(manifest("Namespace", name), {"metadata": {"labels": RESTRICTED}})
    return name


def run_against(cluster, program, *args, stdin=None, check=True):
    command = [program, f"--kubeconfig={cluster.kubeconfig}", *args]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 or not check, done.stderr
    return done


@pytest.fixture
def helm(cluster):
    return partial(run_against, cluster, require("kubernetes-helm") / "helm")


@pytest.fixture
def kubectl(cluster):
    return partial(run_against, cluster, require("kubernetes-client") / "kubectl")


@pytest.fixture
def run_pod(cluster, kubectl, serve, tmp_path):
    """Do a kubelet's job for the service's container in a Deployment.

    The pod must be admitted. The process then gets the pod's arguments, its Secret and its
    service account's token; only the listen address and the file paths are rewritten.
    """

    def run(name, namespace):
        template = cluster.api.get("apps/v1", "Deployment", name, namespace)["spec"]["template"]
        spec = template["spec"]
        pod = manifest("Pod", name, namespace) | {"spec": spec}
        kubectl("create", "--dry-run=server", "-f-", stdin=json.dumps(pod))
        # Which proves something only if this namespace refuses a lesser pod.
        pod["spec"] = spec | {"securityContext": {}}
        refusal = kubectl("create", "--dry-run=server", "-f-", stdin=json.dumps(pod), check=False)
        assert "violates PodSecurity" in refusal.stderr

        account = tmp_path / "account"
        account.mkdir()
        token = kubectl("create", "token", spec["serviceAccountName"], "-n", namespace).stdout
        (account / "token").write_text(token)
        (account / "ca.crt").write_bytes(cluster.ca_file.read_bytes())
        (account / "namespace").write_text(namespace)

        container = [*spec.get("initContainers", ()), *spec["containers"]][0]
        command, *args = container["args"]
        assert command == "serve"
        (listen,) = (arg for arg in args if arg.startswith("--listen="))
        args.remove(listen)
        address = parse_address(listen.removeprefix("--listen="))
        assert all(port["containerPort"] == address.port for port in container.get("ports", ()))
        for variable in container.get("env", ()):
            assert variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace"
            args = [arg.replace(f"$({variable['name']})", namespace) for arg in args]

        ca_file = None
        for mount in container.get("volumeMounts", ()):
            (volume,) = (each for each in spec["volumes"] if each["name"] == mount["name"])
            secret = cluster.api.get("v1", "Secret", volume["secret"]["secretName"], namespace)
            for key, value in secret["data"].items():
                (tmp_path / key).write_bytes(base64.b64decode(value))
            args = [arg.replace(mount["mountPath"], str(tmp_path)) for arg in args]
            ca_file = tmp_path / "ca.crt"

        environment = {
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": cluster.port,
            "KUBE_RESOLVER_SERVICE_ACCOUNT_DIR": account,
        }
        return serve(*args, env=environment, ca_file=ca_file), container

    return run


@pytest.fixture
def refusals(cluster):
    """The requests that RBAC has denied to the service accounts of a namespace."""

    def of(namespace):
        events = [
            event
            for event in cluster.audit_events()
            if event["user"].get("username", "").startswith(f"system:serviceaccount:{namespace}:")
        ]
        assert events
        return [e["requestURI"] for e in events if e.get("responseStatus", {}).get("code") == 403]

    return of


@pytest.fixture
def workload(cluster):
    """Create `name` of a kind, and below it a ReplicaSet and a pod of the same name."""

    def create(api_version, kind, name, namespace):
        top = manifest("Deployment.apps", name, namespace) | {
            "apiVersion": api_version,
            "kind": kind,
        }
        top["spec"]["replicas"] = 1
        if kind != "Deployment":
            top["status"] = {"replicas": 1, "selector": f"app={name}"}
        owner = cluster.api.create(top)
        owner = cluster.api.create(manifest("ReplicaSet.apps", name, namespace, controller=owner))
        pod = manifest("Pod", name, namespace, controller=owner)
        pod["spec"]["containers"][0]["securityContext"] = {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
        }
        cluster.api.create(pod)

    return create
