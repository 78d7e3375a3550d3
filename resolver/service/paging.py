"""Paging by key, not by position, so that it stays correct while the cluster changes.

Whatever exists from the first page to the last appears exactly once. The token holds no state, so
any replica can serve the next page.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

import msgspec

from resolver.cache.pacing import Pace
from resolver.service.errors import BadRequest

T = TypeVar("T")

Key = tuple[str, ...]
"""Where a row sorts. The empty key comes before every row."""

Rows = AsyncIterator[tuple[Key, T]]


def token_for(key: Key) -> str:
    return urlsafe_b64encode(msgspec.json.encode(key)).decode().rstrip("=")


def key_from(token: str | None) -> Key:
    if not token:
        return ()
    try:
        return msgspec.json.decode(urlsafe_b64decode(token + "=="), type=Key)
    except ValueError:
        raise BadRequest("continue must be the value that the previous page gave") from None


def rows_after(rows: Iterable[tuple[Key, T]], after: Key) -> Rows[T]:
    return Pace().over(sorted((row for row in rows if row[0] > after), key=lambda row: row[0]))
