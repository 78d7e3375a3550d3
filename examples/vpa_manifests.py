"""Print a VerticalPodAutoscaler for each workload of a namespace that can have one.

    python examples/vpa_manifests.py shop | kubectl apply -f -

Why a workload was skipped goes to standard error.
"""

import argparse
import asyncio
import json
import sys
from typing import Any

from resolver import Client, NotFound, ResolverError
from resolver.model import TargetRef


def autoscaler(namespace: str, target: TargetRef) -> dict[str, Any]:
    reference = {"apiVersion": target.api_version, "kind": target.kind, "name": target.name}
    return {
        "apiVersion": "autoscaling.k8s.io/v1",
        "kind": "VerticalPodAutoscaler",
        "metadata": {"name": f"{target.name}-{target.kind.lower()}", "namespace": namespace},
        "spec": {"targetRef": reference, "updatePolicy": {"updateMode": "Off"}},
    }


async def main(url: str, namespace: str) -> None:
    async with Client(url) as resolver:
        for row in (await resolver.workloads(namespace=namespace, idle=True)).items:
            try:
                verdict = await resolver.target(
                    api_version=row.api_version, kind=row.kind, name=row.name, namespace=namespace
                )
            except NotFound:
                continue  # It has been deleted, and only its pods are left.
            if verdict.target_ref:
                manifest = autoscaler(namespace, verdict.target_ref)
                print("---", json.dumps(manifest, indent=2), sep="\n")
            else:
                print(f"skipped ({verdict.reason}): {json.dumps(verdict.message)}", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("namespace")
    parser.add_argument("--url", default="http://127.0.0.1:8080", help="of kube-resolver")
    arguments = parser.parse_args()
    try:
        asyncio.run(main(arguments.url, arguments.namespace))
    except ResolverError as error:
        sys.exit(f"error: {error}")
