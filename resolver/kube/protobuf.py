"""Kubernetes' protobuf encoding of object metadata, decoded as it arrives.

The messages below declare only the fields that ownership needs, so the parser skips labels and
managedFields without making a Python object of them.
"""

import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from resolver.graph.kinds import POD, GroupKind, group_kind
from resolver.graph.records import MIRROR_ANNOTATION, Record, Reference
from resolver.kube.errors import Status, Undecodable, error_from
from resolver.kube.projection import METADATA_ONLY, Projection
from resolver.kube.wire import EVENT_TYPES, LARGEST_OBJECT, Event, PageEnd

PROTOBUF = "application/vnd.kubernetes.protobuf"

_MAGIC = b"k8s\0"
_PAYLOAD_FIELD = 2
_MIRROR_KEY = MIRROR_ANNOTATION.encode()

# Field numbers are those of k8s.io/apimachinery. Free text is `bytes`: it may not be UTF-8.
_SCHEMA = {
    "StatusEnvelope": {2: "Status status"},
    "ObjectEnvelope": {2: "Object object"},
    "List": {1: "ListMeta metadata", 2: "repeated Object items"},
    "ListMeta": {2: "string resource_version", 3: "string continue_token"},
    "Object": {1: "ObjectMeta metadata"},
    "ObjectMeta": {
        1: "string name",
        3: "string namespace",
        5: "string uid",
        6: "string resource_version",
        9: "bytes deletion_timestamp",
        12: "repeated bytes annotations",
        13: "repeated bytes owners",
    },
    "Annotation": {1: "bytes key", 2: "bytes value"},
    "OwnerReference": {
        1: "bytes kind",
        3: "bytes name",
        4: "bytes uid",
        5: "bytes api_version",
        6: "bool controller",
        7: "bool blocks",
    },
    "WatchEvent": {1: "string type", 2: "RawExtension object"},
    "RawExtension": {1: "bytes raw"},
    "Status": {3: "bytes message", 4: "string reason", 6: "int32 code"},
}


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="metadata.proto", syntax="proto3")
    for name, fields in _SCHEMA.items():
        message = file.message_type.add(name=name)
        for number, declaration in fields.items():
            *repeated, type_name, field_name = declaration.split()
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
            if type_name in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type_name}"
            else:
                field.type = getattr(field, f"TYPE_{type_name.upper()}")
    messages = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return dict(messages)


_MESSAGES = _message_classes()


def _parse(name: str, data: bytes) -> Any:
    try:
        return _MESSAGES[name].FromString(data)
    except DecodeError:
        raise Undecodable(f"the API server sent a damaged protobuf {name}") from None


def _unwrap(envelope: str, data: bytes) -> Any:
    if not data.startswith(_MAGIC):
        raise Undecodable("the API server's reply is not Kubernetes protobuf")
    return _parse(envelope, data[len(_MAGIC) :])


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


@lru_cache(maxsize=1024)  # Siblings arrive together and have the same bytes.
def _references(*encoded: bytes) -> tuple[Reference, ...]:
    return tuple(map(_reference, encoded))


def _reference(data: bytes) -> Reference:
    message = _parse("OwnerReference", data)
    api_version, kind = _type_of(message.api_version, message.kind)
    name, uid = _text(message.name), _text(message.uid)
    return Reference(api_version, kind, name, uid, message.controller, message.blocks)


@lru_cache(maxsize=1024)
def _type_of(api_version: bytes, kind: bytes) -> tuple[str, GroupKind]:
    return _text(api_version), group_kind(_text(api_version), _text(kind))


def _mirror_uid(meta: Any) -> str | None:
    for data in meta.annotations:
        if _MIRROR_KEY in data and (annotation := _parse("Annotation", data)).key == _MIRROR_KEY:
            return _text(annotation.value)
    return None


def _record(kind: GroupKind, meta: Any, may_be_mirror: bool) -> Record:
    return Record(
        kind,
        sys.intern(meta.namespace),
        meta.name,
        meta.uid,
        _references(*meta.owners[:]),
        bool(meta.deletion_timestamp),
        _mirror_uid(meta) if may_be_mirror else None,
    )


def decode_status(data: bytes) -> Status:
    status = _unwrap("StatusEnvelope", data).status
    return Status(status.code, status.reason, _text(status.message))


def _field_at(buffer: bytearray, position: int) -> tuple[int, int, int] | None:
    """The number, start and end of a length-delimited field; None if its header is not whole."""
    if position >= len(buffer):
        return None
    tag = buffer[position]
    if tag & 0x87 != 2:
        raise Undecodable("the API server sent a damaged protobuf list")
    length = shift = 0
    for byte in buffer[position + 1 : position + 7]:
        length |= (byte & 0x7F) << shift
        shift += 7
        position += 1
        if byte < 0x80:
            return tag >> 3, position + 1, position + 1 + length
    if shift >= 42:
        raise Undecodable("the API server sent a damaged protobuf length")
    return None


class ProtobufListDecoder:
    """A list is one message of up to gigabytes, but any run of its fields is a valid list too."""

    def __init__(self, kind: GroupKind, projection: Projection = METADATA_ONLY) -> None:
        self._kind = kind
        self._projection = projection
        self._buffer = bytearray()
        self._remaining: int | None = None
        """Bytes of the list yet to be decoded; None while still in the envelope."""
        self._end: PageEnd | None = None

    def feed(self, data: bytes) -> list[Record]:
        if self._remaining == 0:
            return []  # The envelope's trailer.
        self._buffer += data
        if self._remaining is None:
            self._remaining = self._open_envelope()
        records = self._decode_run(self._remaining) if self._remaining else []
        if len(self._buffer) > LARGEST_OBJECT:
            raise Undecodable("the API server sent an object of over 64 MiB")
        return records

    def finish(self) -> PageEnd:
        if self._remaining != 0 or self._end is None:
            raise Undecodable("the API server's list was cut short")
        return self._end

    def _open_envelope(self) -> int | None:
        if not _MAGIC.startswith(self._buffer[: len(_MAGIC)]):
            raise Undecodable("the API server's reply is not Kubernetes protobuf")
        position = len(_MAGIC)
        while field := _field_at(self._buffer, position):
            number, start, position = field
            if number == _PAYLOAD_FIELD:
                del self._buffer[:start]
                return position - start
        return None

    def _decode_run(self, remaining: int) -> list[Record]:
        buffer = self._buffer
        whole = 0
        available = min(len(buffer), remaining)
        while whole < available and (field := _field_at(buffer, whole)) and field[2] <= available:
            whole = field[2]
        run = bytes(memoryview(buffer)[:whole])
        del buffer[:whole]
        self._remaining = remaining - whole

        message = _parse("List", run)
        if message.HasField("metadata"):
            self._end = PageEnd(
                [], message.metadata.resource_version, message.metadata.continue_token
            )
        may_be_mirror = self._kind == POD.kind and _MIRROR_KEY in run
        return [_record(self._kind, item.metadata, may_be_mirror) for item in message.items]


class ProtobufWatchDecoder:
    """Each event is a frame with a four-byte length before it."""

    def __init__(self, kind: GroupKind, projection: Projection = METADATA_ONLY) -> None:
        self._kind = kind
        self._projection = projection
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Event]:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= 4:
            end = 4 + int.from_bytes(buffer[:4])
            if end > LARGEST_OBJECT:
                raise Undecodable("the API server sent a watch event of over 64 MiB")
            if end > len(buffer):
                break
            frame = bytes(buffer[4:end])
            del buffer[:end]
            yield self._event(frame)

    def finish(self) -> Iterator[Event]:
        if self._buffer:
            raise Undecodable("the API server's watch was cut in the middle of an event")
        return iter(())

    def _event(self, frame: bytes) -> Event:
        event = _parse("WatchEvent", frame)
        event_type, raw = event.type, event.object.raw
        if event_type == "ERROR":
            raise error_from(decode_status(raw))
        if event_type not in EVENT_TYPES:
            raise Undecodable("the API server sent a watch event of unknown type")
        meta = _unwrap("ObjectEnvelope", raw).object.metadata
        may_be_mirror = self._kind == POD.kind and _MIRROR_KEY in frame
        return Event(event_type, _record(self._kind, meta, may_be_mirror), meta.resource_version)
