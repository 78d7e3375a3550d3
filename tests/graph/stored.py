"""Objects as a dump holds them. Unless another is given, a uid is made of the name."""

from tests.support.objects import manifest

GOING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


def stored(kind, name, namespace="shop", **metadata):
    return manifest(kind, name, namespace, **{"uid": f"uid-{name}", **metadata})
