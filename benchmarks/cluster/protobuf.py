"""Object metadata in Kubernetes' protobuf, written without the service's own code."""

import json
from functools import cache, lru_cache

from benchmarks.cluster.manifests import stored
from benchmarks.cluster.shapes import Kind, Member

_MAGIC = b"k8s\0"


def list_head(version: int, items_size: int) -> bytes:
    """What comes before the items of a list."""
    metadata = _field(1, _field(2, b"%d" % version))
    return _preamble("PartialObjectMetadataList") + _key(2, len(metadata) + items_size) + metadata


def list_item(member: Member) -> bytes:
    return _field(2, _object(member, 1))


def watch_frame(event: str, member: Member, version: int) -> bytes:
    envelope = _preamble("PartialObjectMetadata") + _field(2, _object(member, version))
    frame = _field(1, event.encode()) + _field(2, _field(1, envelope))
    return len(frame).to_bytes(4) + frame


def _object(member: Member, version: int) -> bytes:
    if member.kind not in _ballast:
        _ballast[member.kind] = _labels_and_managed_fields(member)
    fields = (
        _field(1, member.name.encode()),
        _field(3, member.namespace.encode()),
        _field(5, member.uid.encode()),
        _field(6, b"%d" % version),
        _owner_reference(member.owner) if member.owner else b"",
        _ballast[member.kind],
    )
    return _field(1, b"".join(fields))


_ballast: dict[Kind, bytes] = {}
"""The bulk of an object. The service only skips it, so one copy serves a whole kind."""


def _labels_and_managed_fields(member: Member) -> bytes:
    metadata = stored(member)["metadata"]
    fields = [
        _field(number, _field(1, key.encode()) + _field(2, value.encode()))
        for number, name in ((11, "labels"), (12, "annotations"))
        for key, value in metadata[name].items()
    ]
    for entry in metadata["managedFields"]:
        field_set = json.dumps(entry["fieldsV1"], separators=(",", ":")).encode()
        manager = _field(1, entry["manager"].encode())
        fields.append(_field(17, manager + _field(7, _field(1, field_set))))
    return b"".join(fields)


@lru_cache(maxsize=1)
def _owner_reference(owner: Member) -> bytes:
    texts = {1: owner.kind.name, 3: owner.name, 4: owner.uid, 5: owner.kind.api_version}
    is_controller = _varint(6 << 3) + _varint(1)
    return _field(
        13, b"".join(_field(n, text.encode()) for n, text in texts.items()) + is_controller
    )


@cache
def _preamble(kind: str) -> bytes:
    return _MAGIC + _field(1, _field(1, b"meta.k8s.io/v1") + _field(2, kind.encode()))


def _field(number: int, content: bytes) -> bytes:
    return _key(number, len(content)) + content


@cache
def _key(number: int, length: int) -> bytes:
    return _varint(number << 3 | 2) + _varint(length)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
