"""What a CustomResourceDefinition in a dump says about its kind."""

from msgspec import Struct, field

from resolver.graph.kinds import GroupKind, Resource


class Scale(Struct, rename="camel"):
    """Where /scale finds its values in an object."""

    spec_replicas_path: str = ""
    label_selector_path: str = ""


class _Subresources(Struct):
    scale: Scale | None = None


class _Version(Struct):
    name: str
    served: bool = True
    storage: bool = False
    subresources: _Subresources | None = None

    @property
    def scale(self) -> Scale | None:
        return self.subresources.scale if self.subresources else None


class _Names(Struct, rename="camel"):
    kind: str
    plural: str
    singular: str = ""
    short_names: list[str] | None = None


class _Spec(Struct):
    group: str
    names: _Names
    scope: str
    versions: list[_Version] = field(default_factory=list)


class Definition(Struct):
    spec: _Spec | None = None

    def served(self) -> tuple[Resource, Scale | None] | None:
        """None if no version is served."""
        crd = self.spec
        served = [version for version in crd.versions if version.served] if crd else []
        if not (crd and served):
            return None
        best = max(served, key=lambda version: (version.scale is not None, version.storage))
        resource = Resource(
            GroupKind(crd.group, crd.names.kind),
            f"{crd.group}/{best.name}",
            crd.names.plural,
            namespaced=crd.scope != "Cluster",
            scalable=best.scale is not None,
            versions=frozenset(version.name for version in served),
            aliases=(crd.names.singular, *(crd.names.short_names or ())),
        )
        return resource, best.scale
