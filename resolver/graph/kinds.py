"""Kinds, and what API discovery says about them."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct


class GroupKind(NamedTuple):
    """A kind, whatever its version. The core group is the empty string."""

    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind

    def lower(self) -> "GroupKind":
        """The other spelling that the garbage collector accepts in a reference."""
        return GroupKind(self.group, self.kind.lower())


@lru_cache(maxsize=1024)  # So that all the references to a kind share one tuple.
def group_kind(api_version: str, kind: str) -> GroupKind:
    return GroupKind(group_of(api_version), kind)


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


def version_of(api_version: str) -> str:
    return api_version.rpartition("/")[2]


class Resource(Struct, frozen=True, cache_hash=True):
    """How the API server serves one kind."""

    kind: GroupKind
    api_version: str
    """The served version that requests and answers use."""
    plural: str
    namespaced: bool = True
    scalable: bool | None = False
    versions: frozenset[str] | None = None
    """Every served version; None when that is not known."""
    aliases: tuple[str, ...] = ()
    """The singular and short names that kubectl takes."""
    verbs: frozenset[str] = frozenset({"get", "list", "watch", "delete"})

    @property
    def has_namespaced_scale(self) -> bool | None:
        """An autoscaler reads /scale in its own namespace, and finds no cluster-scoped object."""
        return self.namespaced and self.scalable

    def serves(self, api_version: str) -> bool:
        return self.versions is None or version_of(api_version) in self.versions


def presumed_resource(api_version: str, kind: str, *, namespaced: bool) -> Resource:
    """Stand in for a kind that discovery has not described. Never used to build a URL."""
    return Resource(group_kind(api_version, kind), api_version, "", namespaced, scalable=None)


def _v1(api_version: str, kind: str, *aliases: str, scalable: bool = False) -> Resource:
    return Resource(
        group_kind(api_version, kind),
        api_version,
        plural=f"{kind.lower()}s",
        namespaced=kind not in ("Node", "Namespace"),
        scalable=scalable,
        versions=frozenset({"v1"}),
        aliases=aliases,
    )


POD = _v1("v1", "Pod", "po")
NODE = _v1("v1", "Node", "no")
NAMESPACE = _v1("v1", "Namespace", "ns")
WORKLOADS = (
    _v1("apps/v1", "Deployment", "deploy", scalable=True),
    _v1("apps/v1", "ReplicaSet", "rs", scalable=True),
    _v1("apps/v1", "StatefulSet", "sts", scalable=True),
    _v1("apps/v1", "DaemonSet", "ds"),
    _v1("batch/v1", "Job"),
    _v1("batch/v1", "CronJob", "cj"),
    _v1("v1", "ReplicationController", "rc", scalable=True),
)
WELL_KNOWN = frozenset(resource.kind for resource in WORKLOADS)


def is_targetable(resource: Resource) -> bool:
    """Whether an autoscaler can target objects of this kind at all."""
    return resource.kind in WELL_KNOWN or bool(resource.has_namespaced_scale)


class RestMapper:
    """The served kinds. Pods, Nodes and the well-known kinds are in it without discovery."""

    def __init__(self, resources: Iterable[Resource] = (), failing: Iterable[str] = ()) -> None:
        self.resources = {each.kind: each for each in (POD, NODE, *WORKLOADS, *resources)}
        self.failing = frozenset(failing)
        """Groups whose discovery failed. A kind missing from one is unknown, not gone."""
        lower_case = {kind.lower(): each for kind, each in self.resources.items()}
        self._referable = lower_case | self.resources

    def lookup(self, kind: GroupKind) -> Resource | None:
        """The resource that an ownerReference to `kind` leads the garbage collector to."""
        return self._referable.get(kind)

    def spelled(self, spelling: str, api_version: str = "") -> list[Resource]:
        """What `deploy`, `Deployment` or `deployments.v1.apps` can mean; several if ambiguous."""
        name, _, qualifier = spelling.lower().partition(".")
        matches = [
            each
            for each in self.resources.values()
            if name in (each.kind.kind.lower(), each.plural, *each.aliases)
            and _is_qualified_by(each, qualifier)
            and (not api_version or each.kind.group == group_of(api_version))
        ]
        best = min(map(_priority, matches), default=0)
        return [each for each in matches if _priority(each) == best]


def _is_qualified_by(resource: Resource, qualifier: str) -> bool:
    version, _, group = qualifier.partition(".")
    return qualifier in ("", resource.kind.group) or (
        group == resource.kind.group and resource.serves(version)
    )


def _priority(resource: Resource) -> int:
    """As in kubectl, Kubernetes' own kinds win over custom ones of the same name."""
    group = resource.kind.group
    if not group:
        return 0
    if "." not in group:
        return 1
    return 2 if group.endswith(".k8s.io") else 3
