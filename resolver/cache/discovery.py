"""The current mapper of kinds, and how fresh it is."""

import asyncio
import math
import time
from collections.abc import Collection

from cachetools import TTLCache

from resolver.graph.kinds import RestMapper
from resolver.kube.errors import ApiError
from resolver.kube.source import Source

_SPACING = 0.25
_FRESH_FOR = 10
_FULL_REFRESH_SPACING = 2


class CachedDiscovery:
    """However many ask, discovery runs one at a time and at most four times a second."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.mapper = RestMapper()
        self.error: ApiError | None = None
        """Why the last refresh failed. The mapper is then the last one that was read."""
        self._turn = asyncio.Lock()
        self._waiting: set[str | None] = set()
        self._began = 0
        self._ended = 0
        self._ended_at = self._read_whole_at = -math.inf
        self._fresh_groups: TTLCache[str, bool] = TTLCache(1024, _FRESH_FOR)

    def is_fresh(self, group: str) -> bool:
        return group in self._fresh_groups

    async def refresh(self, groups: Collection[str] | None = None) -> None:
        """Return after a discovery, of `groups` or of all, that began after this call."""
        needed = self._began + 1
        self._waiting.update([None] if groups is None else groups)
        async with self._turn:
            if self._ended < needed:
                await self._discover()

    async def refresh_unless_recent(self) -> None:
        """For a kind that a caller spelled, which may be anything."""
        if time.monotonic() - self._read_whole_at > _FULL_REFRESH_SPACING:
            await self.refresh()

    async def _discover(self) -> None:
        await asyncio.sleep(max(0, self._ended_at + _SPACING - time.monotonic()))
        self._began += 1
        wanted, self._waiting = self._waiting, set()
        groups = [group for group in wanted if group is not None]
        try:
            self.mapper = await self._source.discover(None if None in wanted else groups)
        except ApiError as error:
            self.error = error
        except asyncio.CancelledError:
            self._waiting |= wanted  # The next in line takes over.
            raise
        else:
            self.error = None
            self._fresh_groups.update(dict.fromkeys(groups, True))
            if None in wanted:
                self._read_whole_at = time.monotonic()
        self._ended, self._ended_at = self._began, time.monotonic()
