"""What kube-state-metrics exports about owners, and what kubernetes-mixin makes of it.

A model of the group k8s.rules.pod_owner in the mixin's rules/apps.libsonnet at commit 03a94e9.
It sees what the mixin sees: names and kinds, but no uids, API groups or controller flags.
"""

# By kind: the metric, and the label that holds the object's name.
_METRICS = {
    ("v1", "Pod"): ("kube_pod_owner", "pod"),
    ("apps/v1", "ReplicaSet"): ("kube_replicaset_owner", "replicaset"),
    ("batch/v1", "Job"): ("kube_job_owner", "job_name"),
}


def owner_series(objects):
    """(metric, labels) for each ownerReference, and one with no owner for an object with none."""
    for each in objects:
        if exported := _METRICS.get((each["apiVersion"], each["kind"])):
            (metric, label), metadata = exported, each["metadata"]
            own = {"job": "kube-state-metrics", "namespace": metadata["namespace"]}
            for owner in metadata.get("ownerReferences") or [{"kind": "", "name": ""}]:
                named = {"owner_kind": owner["kind"], "owner_name": owner["name"]}
                yield metric, own | {label: metadata["name"]} | named


def recorded(series):
    """The labels of each series of namespace_workload_pod:kube_pod_owner:relabel."""
    return [
        {"namespace": pod["namespace"], "pod": pod["pod"], "workload": name, "workload_type": kind}
        for metric, pod in series
        if metric == "kube_pod_owner"
        for kind, name in _workloads(pod, series)
    ]


def _workloads(pod, series):
    kind, name = pod["owner_kind"], pod["owner_name"]

    def owners(label):
        return [
            (each["owner_kind"], each["owner_name"])
            for _, each in series
            if (each["namespace"], each.get(label)) == (pod["namespace"], name)
        ]

    match kind:
        case "":
            return [("barepod", pod["pod"])]
        case "Node":
            return [("staticpod", pod["pod"])]
        case "DaemonSet" | "StatefulSet":
            return [(kind.lower(), name)]
        case "Job":
            return [("job", name) if up[0] in ("", "Pod") else up for up in owners("job_name")]
        case "ReplicaSet":
            return [
                {"": ("replicaset", name), "Deployment": ("deployment", up[1])}.get(up[0], up)
                for up in owners("replicaset")
            ]
    return [(kind, name)]
