"""The demo's workloads, live in a sandbox or as a bundled dump."""

from collections import Counter
from hashlib import sha256
from pathlib import Path

import yaml

from resolver.sandbox.api import Object, wait_for
from resolver.sandbox.control_plane import Sandbox

SAMPLE_SNAPSHOT = Path(__file__).with_name("sample-snapshot.json")

_SAMPLE = Path(__file__).with_name("sample.yaml")

# No garbage collector: it would delete the objects with broken references.
_CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "job", "cronjob")


def create_sample(sandbox: Sandbox) -> None:
    """Create the workloads and return once their pods exist. The controllers keep running."""
    sample = yaml.safe_load(_SAMPLE.read_text())
    for kind in sample["kinds"]:
        sandbox.api.install_crd(**kind)
    sandbox.start_controllers(*_CONTROLLERS)

    uids: dict[str, str] = {}
    wanted: Counter[str] = Counter()
    for manifest in sample["objects"]:
        for reference in manifest["metadata"].get("ownerReferences", ()):
            if "uid" not in reference:
                owner = reference.pop("uidOf", f"{reference['kind']}/{reference['name']}")
                reference["uid"] = uids[owner]
        metadata = sandbox.api.create(manifest)["metadata"]
        uids[f"{manifest['kind']}/{metadata['name']}"] = metadata["uid"]
        if template := manifest.get("spec", {}).get("template"):
            wanted[template["metadata"]["labels"]["app"]] += manifest["spec"].get("replicas", 1)

    for manifest in sample["objects"]:
        if f"{manifest['kind']}/{manifest['metadata']['name']}" in sample["deleted"]:
            # As the collector would go on: it hands the foreground down only to owners.
            policy = "Background" if "finalizers" in manifest["metadata"] else "Foreground"
            sandbox.api.delete(manifest, propagationPolicy=policy)

    def pods_exist() -> bool:
        pods = sandbox.api.list("v1", "Pod")
        return wanted <= Counter(pod["metadata"].get("labels", {}).get("app") for pod in pods)

    wait_for(pods_exist, "the controllers to create the sample's pods")
    for number, pod in enumerate(sandbox.api.list("v1", "Pod"), start=1):
        path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
        is_ready = pod["metadata"]["name"] not in sample["unready"]
        sandbox.api.request("PATCH", path, {"status": _running(pod, f"10.0.0.{number}", is_ready)})


def _running(pod: Object, ip: str, is_ready: bool) -> Object:
    """A made-up status, since there is no kubelet to write one."""
    container = pod["spec"]["containers"][0]
    container_id = f"containerd://{sha256(pod['metadata']['uid'].encode()).hexdigest()}"
    state = {"name": container["name"], "image": container["image"], "ready": is_ready}
    return {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": str(is_ready)}],
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "containerStatuses": [state | {"containerID": container_id}],
    }


def dump_sample(sandbox: Sandbox) -> list[Object]:
    """The items that `kubectl get -A -o json` prints for the sample's kinds."""
    manifests = yaml.safe_load(_SAMPLE.read_text())["objects"]
    kinds = [("apiextensions.k8s.io/v1", "CustomResourceDefinition")]
    kinds += dict.fromkeys((manifest["apiVersion"], manifest["kind"]) for manifest in manifests)
    items = [item for kind in kinds for item in sandbox.api.list(*kind)]
    for item in items:
        item["metadata"].pop("managedFields", None)
    return items
