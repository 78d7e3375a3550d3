"""What a caller may ask, and the checks on its text."""

from typing import Literal

from msgspec import Struct

from resolver.graph.kinds import Resource, group_kind, group_of, presumed_resource
from resolver.graph.records import is_addressable
from resolver.graph.walk import Vertex
from resolver.kube.metadata import ObjectMeta
from resolver.service.errors import Ambiguous, BadRequest, Unavailable
from resolver.service.inquiry import Inquiry

LONGEST_NAME = 253
MOST_REFERENCES = 1000


class Manifest(Struct, rename="camel"):
    """An object that need not be stored yet. All but these fields are ignored."""

    api_version: str
    kind: str
    metadata: ObjectMeta


class Query(Struct, rename="camel", forbid_unknown_fields=True):
    """One of `pod`, `uid`, `kind` with `name`, or `object`."""

    pod: str | None = None
    uid: str | None = None
    kind: str | None = None
    name: str | None = None
    namespace: str | None = None
    api_version: str | None = None
    follow: Literal["owners"] | None = None
    object: Manifest | None = None


def checked(text: str, what: str) -> str:
    """A name or namespace that an object could have."""
    _check_length(text, what)
    if not (is_addressable(text) and text.isprintable()):
        raise BadRequest(f"{what} {text!r} is not a valid name")
    return text


def _check_length(text: str, what: str) -> None:
    if len(text) > LONGEST_NAME:
        raise BadRequest(f"{what} is longer than {LONGEST_NAME} characters")


def optional_namespace(namespace: str | None) -> str:
    return checked(namespace, "namespace") if namespace else ""


async def find_kind(inquiry: Inquiry, spelling: str, api_version: str | None = None) -> Resource:
    """The kind that a caller means, spelled as kubectl takes it."""
    checked(spelling, "kind")
    _check_length(api_version or "", "apiVersion")
    discovery = inquiry.cluster.discovery
    matches = discovery.mapper.spelled(spelling, api_version or "")
    if len(matches) != 1:
        await discovery.refresh_unless_recent()
        matches = discovery.mapper.spelled(spelling, api_version or "")
    if len(matches) > 1:
        kinds = " or ".join(sorted(str(each.kind) for each in matches))
        raise Ambiguous(f"kind {spelling!r} is in several API groups; ask for {kinds}")
    if matches:
        return matches[0]
    if discovery.error:
        raise Unavailable(f"cannot look up kind {spelling!r}: {discovery.error}")
    group = group_of(api_version) if api_version else spelling.partition(".")[2]
    if group and group in discovery.mapper.failing:
        raise Unavailable(f"cannot look up kind {spelling!r}: discovery of {group} is failing")
    where = f" in {api_version!r}" if api_version else ""
    raise BadRequest(f"there is no kind {spelling!r}{where}; see `kubectl api-resources`")


async def submitted(inquiry: Inquiry, manifest: Manifest, namespace: str | None) -> Vertex:
    """A caller's manifest as a link. `namespace` is for one that names none."""
    _check_references(manifest.metadata)
    _check_length(manifest.api_version, "apiVersion")
    kind = group_kind(manifest.api_version, checked(manifest.kind, "kind"))
    if manifest.metadata.name:
        checked(manifest.metadata.name, "metadata.name")
    namespace = optional_namespace(manifest.metadata.namespace or namespace)

    discovery = inquiry.cluster.discovery
    if not discovery.mapper.lookup(kind):
        await discovery.refresh_unless_recent()
    # Its CRD may be about to be applied with it.
    resource = discovery.mapper.lookup(kind) or presumed_resource(
        manifest.api_version, manifest.kind, namespaced=bool(namespace)
    )
    if resource.namespaced and not namespace:
        raise BadRequest(f"the {manifest.kind} has no namespace: set metadata.namespace")
    manifest.metadata.namespace = namespace if resource.namespaced else ""
    return Vertex(resource, manifest.metadata.record(resource.kind))


def _check_references(metadata: ObjectMeta) -> None:
    references = metadata.owner_references or []
    if len(references) > MOST_REFERENCES:
        raise BadRequest(f"an object may have at most {MOST_REFERENCES} ownerReferences here")
    for reference in references:
        fields = (reference.api_version, reference.kind, reference.name, reference.uid)
        if not all(0 < len(field) <= 2 * LONGEST_NAME for field in fields):
            raise BadRequest(
                "an ownerReference needs apiVersion, kind, name and uid, "
                f"each of 1 to {2 * LONGEST_NAME} characters"
            )
