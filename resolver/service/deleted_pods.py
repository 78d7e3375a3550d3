"""The pods that were deleted a short while ago."""

import time
from collections import deque
from collections.abc import Mapping

from msgspec import Struct

from resolver.graph.records import Record, Reference
from resolver.graph.walk import Vertex

MOST_DELETED_PODS = 20_000


class Lineage(Struct, frozen=True, gc=False):
    """The references that a pod had, and the owners above it by uid."""

    references: tuple[Reference, ...]
    owners: Mapping[str, Vertex]


class DeletedPod(Struct, frozen=True, gc=False):
    record: Record
    lineage: Lineage
    expires_at: float


class DeletedPods:
    """Bounded in age and in count. One queue serves both indexes, as all live equally long."""

    def __init__(self, keep_for: float) -> None:
        self._keep_for = keep_for
        self._oldest_first: deque[DeletedPod] = deque()
        self._by_key: dict[tuple[str, str] | str, DeletedPod] = {}

    def add(self, record: Record, lineage: Lineage) -> None:
        pod = DeletedPod(record, lineage, time.monotonic() + self._keep_for)
        self._oldest_first.append(pod)
        for key in _keys(record):
            self._by_key[key] = pod
        self._expire()

    def by_name(self, namespace: str, name: str) -> DeletedPod | None:
        self._expire()
        return self._by_key.get((namespace, name))

    def by_uid(self, uid: str) -> DeletedPod | None:
        self._expire()
        return self._by_key.get(uid)

    def namespaces_with(self, name: str) -> list[str]:
        self._expire()
        return list({pod.record.namespace for pod in self._oldest_first if pod.record.name == name})

    def _expire(self) -> None:
        queue, now = self._oldest_first, time.monotonic()
        while queue and (len(queue) > MOST_DELETED_PODS or queue[0].expires_at <= now):
            pod = queue.popleft()
            for key in _keys(pod.record):
                if self._by_key.get(key) is pod:  # Else a successor has the name now.
                    del self._by_key[key]


def _keys(pod: Record) -> tuple[tuple[str, str] | str, ...]:
    return (pod.namespace, pod.name), pod.uid, pod.mirror_uid or pod.uid
