"""A dump in which every namespace has the same Deployment."""

from tests.support.objects import manifest


def crowd(namespaces=300, pods=10):
    """team-007 has web, web-7 and its pods. web-7-3 has the IP 10.0.7.3 and the container 73."""
    items = []
    for team in range(namespaces):
        namespace, uid = f"team-{team:03}", f"{team:08}-0000-0000-0000-{{:012}}".format
        deployment = manifest("Deployment.apps", "web", namespace, uid=uid(900))
        replicas = manifest(
            "ReplicaSet.apps", f"web-{team}", namespace, controller=deployment, uid=uid(901)
        )
        items += [deployment, replicas]
        for number in range(pods):
            name = f"web-{team}-{number}"
            pod = manifest("Pod", name, namespace, controller=replicas, uid=uid(number))
            ips = [f"10.{team // 256}.{team % 256}.{number}", f"fd00::{team}:{number}"]
            status = {
                "phase": "Running",
                "conditions": [{"type": "Ready", "status": "True"}],
                "podIPs": [{"ip": ip} for ip in ips],
                "containerStatuses": [{"containerID": f"containerd://{team * pods + number:064}"}],
            }
            items.append(pod | {"status": status})
    return {"apiVersion": "v1", "kind": "List", "items": items}
