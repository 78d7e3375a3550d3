"""Object metadata as JSON has it: in replies, in dumps and in callers' manifests."""

import sys

from msgspec import Struct, field

from resolver.graph.kinds import POD, GroupKind
from resolver.graph.records import MIRROR_ANNOTATION, Record, Reference


class OwnerReference(Struct, rename="camel", gc=False):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool | None = None


class Annotations(Struct, gc=False):
    mirror_uid: str | None = field(name=MIRROR_ANNOTATION, default=None)


class ObjectMeta(Struct, rename="camel"):
    name: str | None = None
    namespace: str | None = None
    uid: str | None = None
    resource_version: str | None = None
    deletion_timestamp: str | None = None
    annotations: Annotations | None = None
    owner_references: list[OwnerReference] | None = None

    def record(self, kind: GroupKind) -> Record:
        owners = tuple(
            Reference.of(
                sys.intern(each.api_version), each.kind, each.name, each.uid, bool(each.controller)
            )
            for each in self.owner_references or ()
        )
        return Record(
            kind,
            sys.intern(self.namespace or ""),
            self.name or "",
            self.uid or "",
            owners,
            bool(self.deletion_timestamp),
            self.annotations.mirror_uid if self.annotations and kind == POD.kind else None,
        )


class Object(Struct):
    """A PartialObjectMetadata, or the metadata of any full object."""

    metadata: ObjectMeta
