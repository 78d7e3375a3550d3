"""Many readers of the change stream, in one thread and with no parsing, so as to cost little."""

import re
import selectors
import socket
import time
from urllib.parse import urlsplit

from benchmarks.cluster.shapes import STAMP
from benchmarks.errors import InvalidRun

_STAMP = STAMP.encode()
_SENT_AT = re.compile(_STAMP + rb"(\d+)")
_PAUSE = 0.002
"""Seconds between rounds of reads. It counts as delay, and keeps the reads few."""
_TIMEOUT = 60


class Watchers:
    def __init__(self, url: str) -> None:
        self._address = urlsplit(url)
        self._selector = selectors.DefaultSelector()

    def open(self, path: str) -> None:
        """Returns once the rows that exist have been read."""
        address = self._address.hostname, self._address.port
        connection = socket.create_connection(address, _TIMEOUT)
        self._selector.register(connection, selectors.EVENT_READ, bytearray())
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: {self._address.netloc}\r\n\r\n".encode())
        seen = _receive(connection)
        if not seen.startswith(b"HTTP/1.1 200"):
            raise InvalidRun(f"GET {path} gave {seen[:1000]!r}")
        while b'"SYNCED"' not in seen:
            seen = seen[-8:] + _receive(connection)

    def delays(self, lines: int, seconds: float) -> list[float]:
        """Milliseconds from the stamp in each of so many lines to its arrival.

        Lines that are read together all count as late as the first of them.
        """
        delays: list[float] = []
        deadline = time.monotonic() + seconds + _TIMEOUT
        while len(delays) < lines:
            if time.monotonic() > deadline:
                raise InvalidRun(f"only {len(delays)} of {lines} lines arrived")
            for key, _ in self._selector.select(1):
                assert isinstance(key.fileobj, socket.socket)
                whole, _, key.data[:] = (key.data + _receive(key.fileobj)).rpartition(b"\n")
                if first := _SENT_AT.search(whole):
                    delays += [(time.monotonic_ns() - int(first[1])) / 1e6] * whole.count(_STAMP)
            time.sleep(_PAUSE)
        return delays

    def close(self) -> None:
        for key in self._selector.get_map().values():
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._selector.close()


def _receive(connection: socket.socket) -> bytes:
    if data := connection.recv(2**16):
        return data
    raise InvalidRun("the service ended a stream")
