"""Pods that have the same owners, counted together."""

from msgspec import Struct

from resolver.graph.records import Record, Reference

FamilyKey = tuple[Reference, ...] | str
"""Unique within a namespace."""


def family_key(pod: Record) -> FamilyKey:
    """A pod whose answer may be its own is a family of one, known by its uid."""
    is_ordinary = pod.owners and not pod.terminating and pod.mirror_uid is None
    return pod.owners if is_ordinary else pod.uid


class Family(Struct, gc=False):
    sample: Record
    """A pod that is, or once was, a member."""
    pods: int = 0
    active: int = 0
    ready: int = 0
    stateless: int = 0
    """Members whose state is not known."""

    def count(self, pod: Record, step: int) -> None:
        self.pods += step
        if pod.status is None:
            self.stateless += step
        else:
            self.active += step * pod.is_active
            self.ready += step * pod.is_ready


def recount(families: dict[FamilyKey, Family], pod: Record, step: int) -> None:
    """Count a pod in (1) or out (-1)."""
    key = family_key(pod)
    family = families.get(key) or families.setdefault(key, Family(pod))
    family.count(pod, step)
    if not family.pods:
        del families[key]
