"""A 200 with a JSON body, for the one route on which aiohttp's header handling is the main cost."""

import time
from email.utils import formatdate
from functools import lru_cache

from aiohttp import HttpVersion11, web
from aiohttp.abc import AbstractStreamWriter

from resolver.web.exchange import JSON

_RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\nDate: %b\r\nContent-Length: %d\r\n\r\n%b"
_CONTENT_TYPE = JSON.encode()


def quick_response(request: web.BaseRequest, body: bytes) -> web.StreamResponse:
    if request.keep_alive and request.version == HttpVersion11:
        return _Preformatted(body)
    return web.Response(body=body, content_type=JSON)


class _Preformatted(web.StreamResponse):
    def __init__(self, body: bytes) -> None:
        super().__init__()
        self._bytes = _RESPONSE % (_CONTENT_TYPE, _date(int(time.time())), len(body), body)

    @property
    def keep_alive(self) -> bool:
        return True

    async def prepare(self, request: web.BaseRequest) -> AbstractStreamWriter:
        writer = request.writer
        await writer.write(self._bytes)
        await writer.drain()
        return writer

    async def write_eof(self, data: bytes = b"") -> None:
        """`prepare` has sent it all."""


@lru_cache(maxsize=1)
def _date(second: int) -> bytes:
    return formatdate(second, usegmt=True).encode()
