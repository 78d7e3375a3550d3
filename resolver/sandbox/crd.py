"""Stand-ins for operators' kinds: any content is accepted."""

from typing import Any, Literal

Scale = Literal["plain", "selector"]


def definition(
    group: str, kind: str, version: str, scope: str, scale: Scale | None, plural: str
) -> dict[str, Any]:
    served: dict[str, Any] = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        },
    }
    if scale:
        # There is no status subresource, so a manifest can set its own selector.
        paths = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
        if scale == "selector":
            paths["labelSelectorPath"] = ".status.selector"
        served["subresources"] = {"scale": paths}
    metadata: dict[str, Any] = {"name": f"{plural}.{group}"}
    if group.endswith((".k8s.io", ".kubernetes.io")):
        metadata["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [served],
        },
    }
