"""Find the Kubernetes objects in a JSON document, which may be one object or lists of them."""

from collections.abc import Iterator
from typing import Any

import msgspec

from resolver.snapshot.errors import MAX_DEPTH, InputError, NotKubernetes, TooDeep


class DumpedObject(msgspec.Struct, frozen=True):
    """One object. Its body has a string `apiVersion` and `kind`, and a dict `metadata`."""

    place: str
    body: dict[str, Any]


class EmptyList(msgspec.Struct, frozen=True):
    """A typed list with no items: proof that the dump covers this kind."""

    api_version: str
    kind: str


# Replies of the API server that only look like objects.
_REPLIES = {
    ("v1", "Status"): "this is a status reply from the API server, not an object",
    ("meta.k8s.io/v1", "Table"): "this is a table; use kubectl get -o json or -o yaml",
    ("meta.k8s.io/v1", "PartialObjectMetadata"): "a metadata-only object does not say its kind",
}

_outline = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw])


def manifests(document: msgspec.Raw, place: str) -> Iterator[DumpedObject | EmptyList]:
    try:
        yield from _objects(_decode_all_but_items(document, place), place, {})
    except RecursionError:
        raise TooDeep(place) from None


def _objects(value: Any, place: str, implied: dict[str, str]) -> Iterator[DumpedObject | EmptyList]:
    """`implied` is the apiVersion and kind that a typed list lets its items leave out."""
    if isinstance(value, list):
        yield from _items(value, place, {})
    elif not isinstance(value, dict):
        raise NotKubernetes(place, "not a Kubernetes object: expected apiVersion, kind, metadata")
    else:
        for field, default in implied.items():
            value[field] = value.get(field) or default
        if _is_list(value):
            yield from _list(value, place)
        else:
            yield _manifest(value, place)


def _is_list(body: dict[str, Any]) -> bool:
    """A custom resource may have `items`, or be an AllowList, but then it also has a name."""
    kind, metadata = body.get("kind"), body.get("metadata")
    if kind == "List":
        return True
    named = isinstance(metadata, dict) and (metadata.get("name") or metadata.get("generateName"))
    return isinstance(kind, str) and kind.endswith("List") and not named


def _list(body: dict[str, Any], place: str) -> Iterator[DumpedObject | EmptyList]:
    api_version, kind = body.get("apiVersion"), body["kind"].removesuffix("List")
    items = body.get("items")
    if not isinstance(items, list | None):
        raise InputError(place, "`items` is not a list")
    typed = kind and api_version and isinstance(api_version, str)
    implied = {"apiVersion": str(api_version), "kind": kind} if typed else {}
    if implied and not items:
        yield EmptyList(implied["apiVersion"], kind)
    try:
        yield from _items(items or [], place, implied)
    except NotKubernetes as error:
        # Inside a Kubernetes list this is damage, which not even a folder may pass over.
        raise InputError(error.place, error.cause) from None


def _items(
    items: list[Any], place: str, implied: dict[str, str]
) -> Iterator[DumpedObject | EmptyList]:
    for number, item in enumerate(items, 1):
        item_place = f"{place}, item {number}"
        value = _decode(item, item_place) if isinstance(item, msgspec.Raw) else item
        yield from _objects(value, item_place, implied)


def _manifest(body: dict[str, Any], place: str) -> DumpedObject:
    if "apiVersion" in body and "items" in body and "metadata" not in body:
        # kubectl writes a list's kind after its items, and YAML is valid wherever a line ends.
        raise InputError(place, "a list that ends before its `kind`: the file is cut short")
    for field in ("apiVersion", "kind"):
        if not body.get(field) or not isinstance(body[field], str):
            raise NotKubernetes(place, f"not a Kubernetes object: it needs a string `{field}`")
    if reply := _REPLIES.get((body["apiVersion"], body["kind"])):
        raise NotKubernetes(place, reply)
    if not isinstance(body.get("metadata"), dict):
        raise NotKubernetes(place, "not a Kubernetes object: it needs a mapping `metadata`")
    return DumpedObject(place, body)


def _decode_all_but_items(document: msgspec.Raw, place: str) -> Any:
    """Leave a list's items as text, so that only one at a time takes the room of an object."""
    try:
        outline = _outline.decode(document)
        if isinstance(outline, list):
            return outline
        if (items := outline.pop("items", None)) is not None:
            body = {key: _decode(value, place) for key, value in outline.items()}
            if _is_list(body):
                return body | {"items": msgspec.json.decode(items, type=list[msgspec.Raw])}
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass  # It has some other shape, which is judged once it is decoded in full.
    return _decode(document, place)


def _decode(raw: msgspec.Raw, place: str) -> Any:
    text = bytes(raw)
    try:
        value = msgspec.json.decode(text)
    except UnicodeDecodeError:
        raise InputError(place, "the text is not valid UTF-8") from None
    except msgspec.DecodeError as error:
        raise InputError(place, f"invalid JSON: {str(error).partition(' - at ')[0]}") from None
    # Counting brackets is much quicker than the walk, and clears most objects.
    if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
        raise TooDeep(place)
    return value


def _depth(value: Any) -> int:
    depth, level = 0, [value] if type(value) in (dict, list) else []
    while level:
        depth += 1
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return depth


def json_of(item: DumpedObject) -> bytes | msgspec.Raw:
    """The object's JSON text, with `apiVersion` and `kind` filled in where its list had them."""
    return msgspec.json.encode(item.body)
