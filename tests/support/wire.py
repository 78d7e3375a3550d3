"""Objects in both wire formats, encoded without the service's own code."""

import json

_MAGIC = b"k8s\0"


def field(number, content):
    content = content.encode() if isinstance(content, str) else content
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def protobuf_list(objects, version="1", token=""):
    items = b"".join(field(2, _object(each)) for each in objects)
    return _envelope(field(1, field(2, version) + field(3, token)) + items)


def protobuf_event(kind, obj):
    if kind == "ERROR":
        content = field(3, obj["message"]) + _varint(6 << 3) + _varint(obj["code"])
    else:
        content = _object(obj)
    frame = field(1, kind) + field(2, field(1, _envelope(content)))
    return len(frame).to_bytes(4) + frame


def json_list(objects, version="1", token=""):
    metadata = {"resourceVersion": version, "continue": token}
    return json.dumps({"metadata": metadata, "items": objects}, ensure_ascii=False).encode()


def json_event(kind, obj):
    return json.dumps({"type": kind, "object": obj}, ensure_ascii=False).encode() + b"\n"


def _envelope(content):
    type_meta = field(1, "meta.k8s.io/v1") + field(2, "PartialObjectMetadata")
    return _MAGIC + field(1, type_meta) + field(2, content) + field(3, "") + field(4, "")


def _object(obj):
    meta = obj["metadata"]
    texts = {1: "name", 3: "namespace", 5: "uid", 6: "resourceVersion"}
    content = b"".join(field(number, meta.get(key, "")) for number, key in texts.items())
    if meta.get("deletionTimestamp"):
        content += field(9, b"\x08\x01")
    for number, name in ((11, "labels"), (12, "annotations")):
        for key, value in meta.get(name, {}).items():
            content += field(number, field(1, key) + field(2, value))
    for owner in meta.get("ownerReferences", ()):
        texts = {1: "kind", 3: "name", 4: "uid", 5: "apiVersion"}
        encoded = b"".join(field(number, owner[key]) for number, key in texts.items())
        content += field(13, encoded + _varint(6 << 3) + _varint(owner.get("controller", 0)))
    return field(1, content)


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
