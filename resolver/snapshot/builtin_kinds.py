"""Kubernetes' own kinds, for dumps: they come with no discovery."""

from resolver.graph.kinds import Resource, RestMapper, group_kind, version_of

# By apiVersion: "Kind", "Kind:short-name", and a leading ! for cluster scope. Pods, Nodes and the
# well-known workloads are in every mapper already.
_KINDS = {
    "v1": (
        "ConfigMap:cm Endpoints:ep Event:ev LimitRange:limits !Namespace:ns !PersistentVolume:pv "
        "PersistentVolumeClaim:pvc PodTemplate ResourceQuota:quota Secret Service:svc "
        "ServiceAccount:sa"
    ),
    "admissionregistration.k8s.io/v1": (
        "!MutatingWebhookConfiguration !ValidatingAdmissionPolicy "
        "!ValidatingAdmissionPolicyBinding !ValidatingWebhookConfiguration"
    ),
    "apiextensions.k8s.io/v1": "!CustomResourceDefinition:crd:crds",
    "apiregistration.k8s.io/v1": "!APIService",
    "apps/v1": "ControllerRevision",
    "autoscaling/v2": "HorizontalPodAutoscaler:hpa",
    "certificates.k8s.io/v1": "!CertificateSigningRequest:csr",
    "coordination.k8s.io/v1": "Lease",
    "discovery.k8s.io/v1": "EndpointSlice",
    "flowcontrol.apiserver.k8s.io/v1": "!FlowSchema !PriorityLevelConfiguration",
    "networking.k8s.io/v1": (
        "Ingress:ing !IngressClass !IPAddress:ip NetworkPolicy:netpol !ServiceCIDR"
    ),
    "node.k8s.io/v1": "!RuntimeClass",
    "policy/v1": "PodDisruptionBudget:pdb",
    "rbac.authorization.k8s.io/v1": "!ClusterRole !ClusterRoleBinding Role RoleBinding",
    "resource.k8s.io/v1": "!DeviceClass ResourceClaim ResourceClaimTemplate !ResourceSlice",
    "scheduling.k8s.io/v1": "!PriorityClass:pc",
    "storage.k8s.io/v1": (
        "!CSIDriver !CSINode CSIStorageCapacity !StorageClass:sc !VolumeAttachment "
        "!VolumeAttributesClass:vac"
    ),
}
_OLDER_VERSIONS = {"HorizontalPodAutoscaler": ("v1",)}


def plural_of(kind: str) -> str:
    """The plural by Kubernetes' convention. Only for matching what a person types."""
    name = kind.lower()
    if name == "endpoints":
        return name
    if name.endswith("y") and not name.endswith(("ay", "ey")):
        return f"{name[:-1]}ies"
    return f"{name}es" if name.endswith(("s", "x", "ch", "sh")) else f"{name}s"


def _resource(api_version: str, entry: str) -> Resource:
    kind, *aliases = entry.lstrip("!").split(":")
    return Resource(
        group_kind(api_version, kind),
        api_version,
        plural_of(kind),
        namespaced=not entry.startswith("!"),
        versions=frozenset({version_of(api_version), *_OLDER_VERSIONS.get(kind, ())}),
        aliases=tuple(aliases),
    )


BUILTIN_KINDS = tuple(
    _resource(api_version, entry)
    for api_version, entries in _KINDS.items()
    for entry in entries.split()
)

BUILTIN = RestMapper(BUILTIN_KINDS).resources
