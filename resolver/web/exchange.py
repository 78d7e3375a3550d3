"""Reading a request within the stated limits, and writing a response at the client's pace."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Mapping
from itertools import accumulate
from typing import Literal, TypeVar, get_args, get_origin

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from resolver.service.errors import BadRequest, TooLarge
from resolver.service.paging import Key, Rows, token_for
from resolver.snapshot.errors import MAX_DEPTH

T = TypeVar("T")

LARGEST_BODY = 8 * 1024**2
CLIENT_TIMEOUT = 10
"""Seconds that a client may take to send its body, or to accept the next part of a response."""

JSON = "application/json"
_WRITE_SIZE = 64 * 1024
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_NESTING = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}

encode = msgspec.json.Encoder().encode


def json_response(
    document: object, status: int = 200, headers: Mapping[str, str] | None = None
) -> web.Response:
    return web.Response(body=encode(document), status=status, headers=headers, content_type=JSON)


def parameters(request: web.BaseRequest, shape: type[T]) -> T:
    """The query string as a struct. An empty value, as dashboards send for "any", is no value."""
    query = request.query
    given = {name: value for name, value in query.items() if value}
    if len(given) < len(query) and len(set(query)) < len(query):
        raise BadRequest("a parameter is given more than once")
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error)[:200].replace("Object contains unknown field", "unknown parameter")
        cause = cause.replace("Object missing required field", "missing parameter")
        raise BadRequest(f"{cause.replace('`$.', '`')} (parameters: {_usage(shape)})") from None


def _usage(shape: type) -> str:
    """Each parameter, with its values where they are few."""
    forms = []
    for field in msgspec.structs.fields(shape):
        choices = [
            value
            for option in get_args(field.type)
            if get_origin(option) is Literal
            for value in get_args(option)
        ]
        forms.append(f"{field.encode_name}={'|'.join(choices)}" if choices else field.encode_name)
    return ", ".join(forms) or "none"


async def read_body(request: web.BaseRequest) -> bytes:
    too_large = TooLarge(f"the body is over {LARGEST_BODY // 1024**2} MiB")
    if (request.content_length or 0) > LARGEST_BODY:
        raise too_large
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    try:
        async with asyncio.timeout(CLIENT_TIMEOUT):
            while data := await request.content.readany():
                body += data
                if len(body) > LARGEST_BODY:
                    raise too_large
    except TimeoutError:
        raise BadRequest(f"the body did not arrive within {CLIENT_TIMEOUT} s") from None
    except (web.RequestPayloadError, HttpProcessingError):
        raise BadRequest("the body's transfer encoding is damaged") from None
    return bytes(body)


async def read_json(request: web.BaseRequest, shape: type[T], form: str) -> T:
    body = await read_body(request)
    if _is_too_deep(body):
        raise BadRequest(f"the body is nested deeper than {MAX_DEPTH} levels")
    try:
        return msgspec.json.decode(body, type=shape)
    except ValueError as error:
        raise BadRequest(f"{str(error)[:200]}; the body must be {form}") from None


def _is_too_deep(body: bytes) -> bool:
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
    brackets = b"".join(marks.split(b'"')[::2])
    return MAX_DEPTH + 1 in accumulate(map(_NESTING.__getitem__, brackets))


async def stream(
    request: web.BaseRequest,
    parts: AsyncIterable[bytes],
    content_type: str = JSON,
    headers: Mapping[str, str] | None = None,
) -> web.StreamResponse:
    """Send a body of any size in bounded memory. A small one goes out in one piece."""
    response = web.StreamResponse(headers={"Content-Type": content_type, **(headers or {})})
    buffer = bytearray()
    async for part in parts:
        buffer += part
        if len(buffer) >= _WRITE_SIZE:
            async with asyncio.timeout(CLIENT_TIMEOUT):
                await response.prepare(request)
                await response.write(bytes(buffer))
            buffer.clear()
    if not response.prepared:
        return web.Response(body=bytes(buffer), headers=response.headers)
    async with asyncio.timeout(CLIENT_TIMEOUT):
        await response.write_eof(bytes(buffer))
    return response


async def page_of(rows: Rows[object], limit: int | None, **more: object) -> AsyncIterator[bytes]:
    """A list document: up to `limit` rows, and a token only if another row follows."""
    yield b'{"items":['
    count, token = 0, None
    last: Key = ()
    async for key, row in rows:
        if count == limit:
            token = token_for(last)
            break
        yield b"," + encode(row) if count else encode(row)
        count, last = count + 1, key
    yield b"]," + encode({"continue": token, **more})[1:]
