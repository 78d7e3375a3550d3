"""Read Kubernetes objects from the files that people have.

    file ──encoding──▶ UTF-8 ──documents──▶ JSON documents ──manifests──▶ objects

YAML is turned into JSON on the way, so that both forms mean exactly the same. Objects come one
at a time: an `InputError` can follow some that were good.
"""

from resolver.kube.dumps.errors import InputError, TooLarge
from resolver.kube.dumps.files import read_bytes, read_path
from resolver.kube.dumps.manifests import EmptyList, Manifest

__all__ = ["EmptyList", "InputError", "Manifest", "TooLarge", "read_bytes", "read_path"]
