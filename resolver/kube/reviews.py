"""TokenReview and SubjectAccessReview: the API server says who a caller is and what it may do.

They are POSTs, but store nothing.
"""

from msgspec import Struct, field

from resolver.graph.kinds import Resource
from resolver.kube.client import RestClient
from resolver.kube.json_wire import decode

_TIMEOUT = 3


class User(Struct):
    username: str = ""
    uid: str = ""
    groups: list[str] | None = None
    extra: dict[str, list[str]] | None = None


class _Status(Struct):
    authenticated: bool = False
    user: User = field(default_factory=User)
    allowed: bool = False


class _Review(Struct):
    status: _Status


class Reviews:
    def __init__(self, client: RestClient) -> None:
        self._client = client

    async def authenticate(self, token: str) -> User | None:
        status = await self._review("authentication", "TokenReview", {"token": token})
        return status.user if status.authenticated else None

    async def authorize(self, user: User, verb: str, resource: Resource, namespace: str) -> bool:
        spec = {
            "user": user.username,
            "uid": user.uid,
            "groups": user.groups,
            "extra": user.extra,
            "resourceAttributes": {
                "verb": verb,
                "group": resource.kind.group,
                "resource": resource.plural,
                "namespace": namespace,
            },
        }
        return (await self._review("authorization", "SubjectAccessReview", spec)).allowed

    async def _review(self, group: str, kind: str, spec: object) -> _Status:
        api_version = f"{group}.k8s.io/v1"
        body = await self._client.fetch(
            f"/apis/{api_version}/{kind.lower()}s",
            body={"apiVersion": api_version, "kind": kind, "spec": spec},
            seconds=_TIMEOUT,
        )
        return decode(body, _Review).status
