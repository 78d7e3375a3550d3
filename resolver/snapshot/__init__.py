"""Read Kubernetes objects from the files that people have.

    path ──files──▶ texts ──documents──▶ outlines ──manifests──▶ objects ──source──▶ records

YAML is turned into JSON on the way, so that both forms mean exactly the same. Objects come one
at a time: an `InputError` can follow some that were good.
"""

from resolver.snapshot.errors import InputError, InputTooLarge
from resolver.snapshot.items import DumpedObject, EmptyList, Item, Kindless, json_of
from resolver.snapshot.reading import read_bytes, read_path

__all__ = [
    "DumpedObject",
    "EmptyList",
    "InputError",
    "InputTooLarge",
    "Item",
    "Kindless",
    "json_of",
    "read_bytes",
    "read_path",
]
