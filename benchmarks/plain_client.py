"""The peer that anyone would write first: kubernetes_asyncio's models and a GET per hop.

Arguments: KUBECONFIG PODS. It runs as a process of its own, and prints its figures as JSON.
"""

import asyncio
import json
import sys
import time
from typing import Any

from kubernetes_asyncio import client, config

from benchmarks.drive.processes import memory

_LOOKUPS = 200


async def main(kubeconfig: str, pod_count: int) -> None:
    await config.load_kube_config(kubeconfig, persist_config=False)
    async with client.ApiClient() as api:
        apps = client.AppsV1Api(api)
        readers: dict[str, Any] = {
            "ReplicaSet": apps.read_namespaced_replica_set,
            "Deployment": apps.read_namespaced_deployment,
        }

        async def root_uid(metadata: Any) -> str:
            while owner := next((r for r in metadata.owner_references or () if r.controller), None):
                metadata = (await readers[owner.kind](owner.name, metadata.namespace)).metadata
            return str(metadata.uid)

        start = time.perf_counter()
        pods = (await client.CoreV1Api(api).list_pod_for_all_namespaces(limit=pod_count)).items
        listed = time.perf_counter()
        asked = [pod.metadata for pod in pods[:_LOOKUPS]]
        roots = await asyncio.gather(*map(root_uid, asked))
        figures = {
            "pods": len(pods),
            "seconds": listed - start,
            "memory": memory("self"),
            "lookups_per_second": len(asked) / (time.perf_counter() - listed),
            "roots": roots,
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], int(sys.argv[2])))
