"""Undo what shells and editors do to a file: compression, byte order marks, UTF-16 and UTF-32."""

import codecs
import gzip
import io
import mmap
import zlib

from resolver.snapshot.errors import MAX_GZIP_RATIO, MIB, InputError, InputTooLarge

Buffer = bytes | bytearray | mmap.mmap

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def to_utf8(data: Buffer, name: str, max_bytes: int) -> Buffer:
    """The text of a file. Plain UTF-8 is not copied, and so keeps its byte order mark."""
    _check_size(data, name, max_bytes)
    if data[:2] == b"\x1f\x8b":
        data = _gunzip(data, name, max_bytes)
    if data[:4] == b"PK\x03\x04" or data[257:263] == b"ustar\0" or data[257:265] == b"ustar  \0":
        raise InputError(name, "this is an archive; unpack it and name the folder")
    encoding = _wide_encoding(bytes(data[:4]))
    return _transcode(data, encoding, name) if encoding else data


def _check_size(data: Buffer, name: str, max_bytes: int) -> None:
    if len(data) > max_bytes:
        limit = f"{max_bytes:,} bytes" if max_bytes % MIB else f"{max_bytes // MIB:,} MiB"
        raise InputTooLarge(name, f"larger than the limit of {limit}")


def _gunzip(data: Buffer, name: str, max_bytes: int) -> bytearray:
    source = io.BytesIO(data)
    text = bytearray()
    try:
        with gzip.GzipFile(fileobj=source) as stream:
            while chunk := stream.read(MIB):
                text += chunk
                _check_size(text, f"{name}, once unpacked", max_bytes)
                if len(text) > 16 * MIB and len(text) > MAX_GZIP_RATIO * source.tell():
                    raise InputTooLarge(name, f"unpacks to over the limit of {MAX_GZIP_RATIO} to 1")
    except EOFError:
        raise InputError(name, "the gzip data is cut short") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(name, "the gzip data is corrupt") from None
    return text


def _wide_encoding(head: bytes) -> str | None:
    """Tell it as YAML does: by a byte order mark, or else by a first character that is ASCII."""
    for encoding in _WIDE_ENCODINGS:
        first = head.decode(encoding, errors="replace")[:1]
        if first == "\ufeff" or "\0" < first < "\x80":
            return encoding
    return None


def _transcode(data: Buffer, encoding: str, name: str) -> bytearray:
    chunks = (bytes(data[start : start + MIB]) for start in range(0, len(data), MIB))
    text = bytearray()
    try:
        for chunk in codecs.iterdecode(chunks, encoding):
            text += chunk.encode()
    except UnicodeError:
        raise InputError(name, f"not valid {encoding.upper()}: cut short or damaged") from None
    return text
