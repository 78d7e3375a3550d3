"""A network between the service and the API server that can be made to fail."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """Passes TCP through to a loopback port. TLS is untouched, so the sandbox's CA still holds."""

    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self._mode = "pass"
        self._links = []
        self._lock = threading.Lock()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self):
        self._acceptor.start()
        return self

    def __exit__(self, *exception):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.cut()

    def cut(self):
        """Close the current connections."""
        with self._lock:
            links, self._links = self._links, []
        for link in links:
            link.close()

    def refuse(self):
        """Close the current connections, and each new one as it arrives."""
        with self._lock:
            self._mode = "refuse"
        self.cut()

    def blackhole(self):
        """Swallow current and new connections without a sign. They stay dead after `heal`."""
        with self._lock:
            self._mode = "blackhole"
            for link in self._links:
                link.swallowed = True

    def heal(self):
        with self._lock:
            self._mode = "pass"

    def _accept(self):
        while True:
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            with self._lock:
                link = _Link(client)
                self._links.append(link)
                if self._mode == "pass":
                    link.connect(self._target)
                elif self._mode == "refuse":
                    link.close()


class _Link:
    def __init__(self, client):
        self.swallowed = False
        self._sockets = [client]

    def connect(self, target):
        try:
            self._sockets.append(socket.create_connection(target))
        except OSError:
            self.close()
            return
        for source, sink in (self._sockets, self._sockets[::-1]):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pump, args=(source, sink), daemon=True).start()

    def close(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if not self.swallowed:
                    sink.sendall(data)
        if not self.swallowed:
            self.close()
