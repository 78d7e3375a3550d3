"""A dump of a cluster, standing in for its API server."""

from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import structs

from resolver.graph.kinds import (
    POD,
    WELL_KNOWN,
    GroupKind,
    Resource,
    RestMapper,
    group_kind,
    version_of,
)
from resolver.graph.records import Record
from resolver.kube.errors import InternalError, NotInSnapshot, Undecodable
from resolver.kube.metadata import shape_of
from resolver.kube.projection import METADATA_ONLY, Projection
from resolver.kube.selectors import Selector, field_at, well_known_selector
from resolver.kube.source import Sink
from resolver.snapshot import DumpedObject, InputError, read_path
from resolver.snapshot.builtin_kinds import BUILTIN_KINDS, plural_of
from resolver.snapshot.crd import CRD, Scale, defined_by

_BUILTIN = RestMapper(BUILTIN_KINDS).resources


class Snapshot:
    """A `Source`. It takes itself to be complete for each kind that it has at all."""

    LACKS_KIND = "The snapshot holds no objects of this kind; dump that kind too."

    def __init__(self, path: str, projection: Projection = METADATA_ONLY) -> None:
        """Raises InputError."""
        self._projection = projection
        self._records: dict[GroupKind, dict[tuple[str, str], Record]] = {}
        self._api_versions: dict[GroupKind, set[str]] = {}
        self._defined: dict[GroupKind, tuple[Resource, Scale | None]] = {}
        self._selectors: dict[str, str] = {}
        # A CRD may come after its objects, so what /scale would read cannot be picked out yet.
        self._custom_objects: dict[str, bytes] = {}
        for item in read_path(path):
            if isinstance(item, DumpedObject):
                self._add(item)
            else:
                self._cover(item.api_version, item.kind)
        described = _BUILTIN | {kind: resource for kind, (resource, _) in self._defined.items()}
        seen = [self._as_seen(kind, described.get(kind)) for kind in self._records]
        self._mapper = RestMapper([*described.values(), *seen])

    async def discover(self, groups: Collection[str] | None = None) -> RestMapper:
        return self._mapper

    async def get(self, resource: Resource, namespace: str, name: str) -> Record | None:
        return self._records_of(resource).get((namespace, name))

    async def list(self, resource: Resource, namespace: str, sink: Sink) -> str:
        records = self._records_of(resource).values()
        sink.add([record for record in records if namespace in ("", record.namespace)])
        return ""

    async def selector(self, resource: Resource, namespace: str, name: str) -> Selector:
        uid = self._records_of(resource)[namespace, name].uid
        if resource.kind in WELL_KNOWN:
            return Selector(uid, self._selectors[uid])
        scale = self._defined[resource.kind][1] or Scale()
        body = msgspec.json.decode(self._custom_objects[uid])
        if field_at(body, scale.spec_replicas_path) is None:
            raise InternalError(f"the field {scale.spec_replicas_path} is not set")
        return Selector(uid, str(field_at(body, scale.label_selector_path) or ""))

    def _records_of(self, resource: Resource) -> dict[tuple[str, str], Record]:
        if resource.kind not in self._records:
            raise NotInSnapshot(self.LACKS_KIND)
        return self._records[resource.kind]

    def _cover(self, api_version: str, kind_name: str) -> dict[tuple[str, str], Record]:
        kind = group_kind(api_version, kind_name)
        self._api_versions.setdefault(kind, set()).add(api_version)
        return self._records.setdefault(kind, {})

    def _add(self, manifest: DumpedObject) -> None:
        body = manifest.body
        kind = group_kind(body["apiVersion"], body["kind"])
        try:
            record = msgspec.convert(body, shape_of(kind, self._projection)).record(
                kind, self._projection
            )
            self._note_details(record, body)
        except (msgspec.ValidationError, Undecodable) as error:
            raise InputError(manifest.place, f"not a valid {kind.kind}: {error}") from None
        if record.uid and record.name:
            self._cover(body["apiVersion"], body["kind"])[record.namespace, record.name] = record
        elif kind == POD.kind or kind in WELL_KNOWN or record.owners:
            # Others, such as metrics, may rightly have no uid, and take no part in ownership.
            raise InputError(
                manifest.place,
                f"the {kind.kind} has no metadata.name or no metadata.uid. A snapshot holds stored "
                "objects, as `kubectl get -o yaml` prints them; for manifests, use `check -f`",
            )

    def _note_details(self, record: Record, body: dict[str, Any]) -> None:
        if record.kind in WELL_KNOWN:
            self._selectors[record.uid] = well_known_selector(record.kind, body)
        elif record.kind == CRD:
            if body.get("spec") and (definition := defined_by(body["spec"])):
                self._defined[definition[0].kind] = definition
        elif record.kind not in _BUILTIN:
            fields = {key: body.get(key) for key in ("spec", "status")}
            self._custom_objects[record.uid] = msgspec.json.encode(fields)

    def _as_seen(self, kind: GroupKind, described: Resource | None) -> Resource:
        api_versions = self._api_versions[kind]
        if described:
            versions = frozenset({*(described.versions or ()), *map(version_of, api_versions)})
            return structs.replace(described, versions=versions)
        records = self._records[kind]
        namespaced = not records or any(namespace for namespace, _ in records)
        return Resource(kind, max(api_versions), plural_of(kind.kind), namespaced, scalable=None)
