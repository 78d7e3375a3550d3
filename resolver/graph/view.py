"""What the ownership rules may ask about a cluster."""

from typing import Protocol

from msgspec import Struct

from resolver.graph.kinds import Resource
from resolver.graph.records import Record, Reference
from resolver.model.terms import UnknownReason


class Unknown(Struct, frozen=True):
    """A question that could not be answered. It never counts as absence."""

    reason: UnknownReason
    detail: str


class View(Protocol):
    """Each look-up says found (a value), proven absent (None) or `Unknown`."""

    def resource(self, reference: Reference) -> Resource | Unknown | None:
        """The kind that a reference names."""

    def serves(self, resource: Resource, reference: Reference) -> bool | Unknown:
        """Whether the reference's own apiVersion is served."""

    def get(
        self, resource: Resource, namespace: str, reference: Reference
    ) -> Record | Unknown | None:
        """The object that bears the reference's name. Its uid may be another."""

    def holder(self, uid: str) -> Record | None:
        """The object with this uid, if it is in view. None proves nothing."""
