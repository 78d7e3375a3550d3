"""Read Kubernetes objects from the files that people have.

    file ──encoding──▶ UTF-8 ──documents──▶ JSON documents ──manifests──▶ objects

YAML is turned into JSON on the way, so that both forms mean exactly the same. Objects come one
at a time: an `InputError` can follow some that were good.
"""

from resolver.snapshot.errors import InputError, InputTooLarge
from resolver.snapshot.files import read_bytes, read_path
from resolver.snapshot.manifests import DumpedObject, EmptyList, json_of

__all__ = [
    "DumpedObject",
    "EmptyList",
    "InputError",
    "InputTooLarge",
    "json_of",
    "read_bytes",
    "read_path",
]
