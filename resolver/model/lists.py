"""The lists, their rows, and the events that keep a copy of one current."""

from collections.abc import AsyncGenerator, Mapping
from typing import Generic, Literal, Protocol, TypeVar

from msgspec import field

from resolver.model.documents import Document, Identity, OwnerReference
from resolver.model.terms import Fate, Reason, Severity, Status, UnknownReason

Key = tuple[str, ...]


class Row(Protocol):
    @property
    def key(self) -> Key:
        """What tells this row from the others, and where it sorts."""


R = TypeVar("R", bound=Row)


class PodRow(Document, frozen=True):
    """`phase`, `ready` and `node` are null without pod state."""

    namespace: str
    pod: str
    uid: str
    status: Status
    workload_api_version: str
    workload_kind: str
    workload_name: str
    root_kind: str | None
    root_name: str | None
    provisional: bool = True
    terminating: bool = False
    labels: Mapping[str, str] = {}
    phase: str | None = None
    ready: bool | None = None
    node: str | None = None

    @property
    def key(self) -> Key:
        return self.namespace, self.pod, self.uid


class WorkloadRow(Document, frozen=True):
    """`pods` counts every stored pod. `active` and `ready` are null without pod state."""

    namespace: str
    api_version: str
    kind: str
    name: str
    uid: str
    pods: int
    root_kind: str | None
    root_name: str | None
    provisional: bool = True
    scale_path: str | None = None
    labels: Mapping[str, str] = {}
    active: int | None = None
    ready: int | None = None

    @property
    def key(self) -> Key:
        return self.namespace, self.name, self.kind, self.uid


class Dependent(Document, frozen=True):
    """`gc` is what deleting the asked object would do to this one."""

    object: Identity
    owner: Identity
    depth: int
    gc: Fate

    @property
    def key(self) -> Key:
        return f"{self.depth:06}", *_key_of(self.object)


class Finding(Document, frozen=True):
    """`gc` is what the garbage collector does to the object."""

    object: Identity
    reference: OwnerReference | None
    reason: Reason
    severity: Severity
    gc: Fate
    message: str

    @property
    def key(self) -> Key:
        owner = self.reference
        named = (owner.uid, owner.api_version, owner.kind, owner.name) if owner else ()
        return *_key_of(self.object), *named


class Unchecked(Document, frozen=True):
    """A kind that was not read, or not wholly. `kind` is * for a whole API group, or a file."""

    api_version: str
    kind: str
    reason: Literal[UnknownReason, "not_watched", "unreadable"]
    message: str


class List(Document, Generic[R], frozen=True):
    """`total` counts the rows of all pages. `stale` says that they may be out of date."""

    items: tuple[R, ...]
    continue_: str | None = field(name="continue", default=None)
    total: int = 0
    stale: bool = False
    unchecked: tuple[Unchecked, ...] = ()


class PodList(List[PodRow], frozen=True):
    """Pods with their workloads."""


class WorkloadList(List[WorkloadRow], frozen=True):
    """Workloads with the counts of their pods."""


class FindingList(List[Finding], frozen=True):
    """`unconfirmed` counts the objects whose references are still waiting to be read."""

    unconfirmed: int = 0


class DependentList(List[Dependent], frozen=True, kw_only=True):
    """What hangs below `object`."""

    object: Identity


class StreamStatus(Document, frozen=True):
    stale: bool


class RowEvent(Document, Generic[R], frozen=True):
    type: Literal["ADDED", "MODIFIED", "DELETED"]
    object: R


class StatusEvent(Document, frozen=True):
    type: Literal["SYNCED", "STATUS"]
    object: StreamStatus


Events = AsyncGenerator[list[RowEvent[R] | StatusEvent], None]
"""One connection's events, in batches as they come."""


def _key_of(identity: Identity) -> Key:
    return identity.namespace or "", identity.kind, identity.name, identity.uid or ""
