"""Print a VerticalPodAutoscaler for each workload of a namespace that can have one.

    python examples/vpa_manifests.py shop | kubectl apply -f -

Why a workload was skipped goes to standard error.
"""

import argparse
import json
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen


def get(url: str, **query: str) -> Any:
    """The answer, or the error document."""
    try:
        with urlopen(f"{url}?{urlencode(query)}", timeout=30) as response:
            return json.load(response)
    except HTTPError as error:
        return json.load(error)


def autoscaler(namespace: str, target: dict[str, str]) -> dict[str, Any]:
    return {
        "apiVersion": "autoscaling.k8s.io/v1",
        "kind": "VerticalPodAutoscaler",
        "metadata": {"name": f"{target['name']}-{target['kind'].lower()}", "namespace": namespace},
        "spec": {"targetRef": target, "updatePolicy": {"updateMode": "Off"}},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("namespace")
    parser.add_argument("--url", default="http://127.0.0.1:8080", help="of kube-resolver")
    arguments = parser.parse_args()
    url, namespace = arguments.url, arguments.namespace

    workloads = get(f"{url}/workloads", namespace=namespace, idle="true")
    if "error" in workloads:
        sys.exit(workloads["message"])
    for workload in workloads["items"]:
        target = {key: workload[key] for key in ("apiVersion", "kind", "name")}
        verdict = get(f"{url}/target", namespace=namespace, **target)
        if verdict.get("valid"):
            print("---", json.dumps(autoscaler(namespace, target), indent=2), sep="\n")
        else:
            reason = verdict.get("reason") or verdict["error"]
            print(f"skipped ({reason}): {json.dumps(verdict['message'])}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"cannot reach kube-resolver: {error}")
