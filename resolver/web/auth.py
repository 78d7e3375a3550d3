"""`--auth kubernetes`: a caller may learn here what it could read from the API server."""

import hashlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import structlog
from cachetools import LRUCache, TTLCache

from resolver.graph.kinds import GroupKind, Resource
from resolver.kube.errors import ApiError, Forbidden
from resolver.kube.reviews import Reviews, User
from resolver.service.errors import Unauthenticated, Unavailable
from resolver.service.throttle import Budget, Coalescer

log = structlog.get_logger()

T = TypeVar("T")

_LONGEST_TOKEN = 16 * 1024
_MOST_DECISIONS = 10_000
_YES_LASTS = 30
_NO_LASTS = 5
_RATE, _BURST = 20, 60
_ACCESS_RATE, _ACCESS_BURST = 100, 400

_Question = tuple[bytes, str, GroupKind, str]


class Authenticator:
    """Fails closed: without the API server's word, nobody gets in. Only digests are kept."""

    def __init__(self, reviews: Reviews) -> None:
        self._reviews = reviews
        self._users: TTLCache[bytes, User] = TTLCache(_MOST_DECISIONS, _YES_LASTS)
        self._rejected: TTLCache[bytes, bool] = TTLCache(_MOST_DECISIONS, _NO_LASTS)
        self._once_valid: LRUCache[bytes, bool] = LRUCache(_MOST_DECISIONS)
        self._allowed: TTLCache[_Question, bool] = TTLCache(_MOST_DECISIONS, _YES_LASTS)
        self._denied: TTLCache[_Question, bool] = TTLCache(_MOST_DECISIONS, _NO_LASTS)
        self._token_budget = Budget(_RATE, _BURST)
        self._access_budget = Budget(_ACCESS_RATE, _ACCESS_BURST)
        self._token_reviews: Coalescer[bytes, User | None] = Coalescer()
        self._access_reviews: Coalescer[_Question, bool] = Coalescer()
        self._failing = False

    async def authenticate(self, authorization: str) -> "KubernetesCaller":
        scheme, _, token = authorization.partition(" ")
        token = token.strip()
        if scheme.lower() != "bearer" or not token:
            raise Unauthenticated("send a Kubernetes token as `Authorization: Bearer TOKEN`")
        user, digest = None, b""
        if len(token) <= _LONGEST_TOKEN and token.isascii():
            digest = hashlib.sha256(token.encode()).digest()
            user = self._users.get(digest)
            if user is None and digest not in self._rejected:
                review = partial(self._review_token, digest, token)
                user = await self._token_reviews.run(digest, review)
        if user is None:
            raise Unauthenticated("the API server does not accept this token")
        return KubernetesCaller(self, digest, user)

    async def authorize(
        self, caller: "KubernetesCaller", verb: str, resource: Resource, namespace: str
    ) -> bool:
        question = (caller.digest, verb, resource.kind, namespace)
        if question in self._allowed or question in self._denied:
            return question not in self._denied
        review = partial(self._review_access, question, caller.user, resource)
        return await self._access_reviews.run(question, review)

    async def _review_token(self, digest: bytes, token: str) -> User | None:
        # Made-up tokens get only the spare budget, so they cannot lock out known callers.
        budget = self._token_budget
        in_budget = await budget.take() if self._once_valid.get(digest) else budget.take_spare()
        user = await self._ask(in_budget, partial(self._reviews.authenticate, token))
        if user:
            self._users[digest], self._once_valid[digest] = user, True
        else:
            self._rejected[digest] = True
            self._once_valid.pop(digest, None)
        return user

    async def _review_access(self, question: _Question, user: User, resource: Resource) -> bool:
        _, verb, _, namespace = question
        review = partial(self._reviews.authorize, user, verb, resource, namespace)
        allowed = await self._ask(await self._access_budget.take(), review)
        (self._allowed if allowed else self._denied)[question] = True
        return allowed

    async def _ask(self, in_budget: bool, review: Callable[[], Awaitable[T]]) -> T:
        if not in_budget:
            raise Unavailable("too many callers are being checked; try again shortly")
        try:
            answer = await review()
        except ApiError as error:
            cause = "the API server did not answer the review"
            if isinstance(error, Forbidden):
                cause = "kube-resolver may not create tokenreviews and subjectaccessreviews"
            if not self._failing:
                log.warning("callers cannot be checked, and are refused", cause=cause)
            self._failing = True
            raise Unavailable(f"your access cannot be checked: {cause}") from None
        self._failing = False
        return answer


class KubernetesCaller:
    def __init__(self, authenticator: Authenticator, digest: bytes, user: User) -> None:
        self._authenticator = authenticator
        self.digest = digest
        self.user = user

    async def may(self, verb: str, resource: Resource, namespace: str) -> bool:
        # The cluster-wide right settles it for every namespace, in one review.
        if await self._authenticator.authorize(self, verb, resource, ""):
            return True
        return bool(namespace) and await self._authenticator.authorize(
            self, verb, resource, namespace
        )
