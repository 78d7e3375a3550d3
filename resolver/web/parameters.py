"""The query parameters of each route. The OpenAPI file is made from these."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from resolver.graph.findings import Reason, Severity
from resolver.graph.walk import Status
from resolver.service.queries import LONGEST_NAME

Name = Annotated[str, Meta(max_length=LONGEST_NAME, description="The object's name.")]
Namespace = Annotated[str, Meta(max_length=LONGEST_NAME, description="A namespace.")]
Kind = Annotated[
    str,
    Meta(
        max_length=LONGEST_NAME,
        description="As kubectl takes it: `deploy`, `Deployment`, `rollouts.argoproj.io`.",
    ),
]
ApiVersion = Annotated[
    str,
    Meta(max_length=LONGEST_NAME, description="Picks the API group; any version of it will do."),
]


class Parameters(Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    pass


class Scoped(Parameters, kw_only=True):
    namespace: Namespace | None = None


class Paged(Scoped, kw_only=True):
    limit: Annotated[int, Meta(ge=0, description="The most rows in a page. 0 or none: all.")] = 0
    token: Annotated[str, Meta(description="From the previous page.")] | None = field(
        name="continue", default=None
    )


class Resolve(Scoped, kw_only=True):
    pod: Annotated[str, Meta(description="`NAMESPACE/NAME`, or `NAME` alone.")] | None = None
    uid: Annotated[str, Meta(description="A uid; for a static pod, its node's one too.")] | None = (
        None
    )
    kind: Kind | None = None
    name: Name | None = None
    api_version: ApiVersion | None = None
    follow: Literal["owners"] | None = None


class Target(Scoped, kw_only=True):
    kind: Kind
    name: Name
    api_version: ApiVersion | None = None


class Pods(Paged, kw_only=True):
    status: Status | None = None
    kind: Kind | None = None
    name: Name | None = None
    api_version: ApiVersion | None = None


class Workloads(Paged, kw_only=True):
    kind: Kind | None = None
    api_version: ApiVersion | None = None
    q: Annotated[str, Meta(max_length=LONGEST_NAME, description="Part of a name.")] = ""
    idle: Annotated[bool, Meta(description="Also list workloads that have no pod.")] = False


class Dependents(Paged, kw_only=True):
    kind: Kind
    name: Name
    api_version: ApiVersion | None = None


class Audit(Paged, kw_only=True):
    reason: Reason | None = None
    severity: Severity | None = None
    uid: Annotated[str, Meta(description="Only the findings of this object.")] | None = None
