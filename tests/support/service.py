"""The product as its users run it: a process, spoken to over HTTP."""

import http.client
import json
import os
import ssl
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode

from resolver.sandbox.process import free_ports

COMMAND = (sys.executable, "-m", "resolver")
HURRIED = (sys.executable, "-P", str(Path(__file__).with_name("hurried.py")))


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage = field(repr=False)
    text: str

    @cached_property
    def json(self):
        return json.loads(self.text)


class Service:
    """`kube-resolver serve` on a free port.

    Entering waits until it is ready or, with `wait=False`, only until it listens. With `ca_file`
    it is spoken to over TLS. Leaving fails if it logged a traceback or ignored SIGTERM.
    """

    def __init__(self, *args, env=None, wait=True, ca_file=None, command=COMMAND):
        (self.port,) = free_ports(1)
        self.url = f"{'https' if ca_file else 'http'}://127.0.0.1:{self.port}"
        self.ca_file = ca_file
        self._command = command
        self._args = args
        self._env = env
        self._wait = wait

    def __enter__(self):
        self._directory = tempfile.TemporaryDirectory(prefix="kube-resolver-test-")
        self._log = Path(self._directory.name, "stderr")
        self._final_log = None
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*self._command, "serve", f"--listen=127.0.0.1:{self.port}", *map(str, self._args)],
                stdin=subprocess.DEVNULL,
                stderr=log,
                env=_environment(self._env),
            )
        try:
            self._wait_for("/readyz" if self._wait else "/livez", timeout=60)
        except BaseException:
            self._stop()
            raise
        return self

    def __exit__(self, *exception):
        obeyed = self._stop()
        print(self.log_text[-20_000:], file=sys.stderr)  # pytest shows it if the test failed.
        assert obeyed, "the service did not stop on SIGTERM"
        assert "Traceback" not in self.log_text, self.log_text

    def get(self, path, headers=None, **params):
        return self.request("GET", path, None, headers, **params)

    def post(self, path, body, headers=None, **params):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.request("POST", path, content, headers, **params)

    def request(self, method, path, content=None, headers=None, /, **params):
        """Parameters that are None are left out; a list repeats its parameter."""
        query = urlencode({k: v for k, v in params.items() if v is not None}, doseq=True)
        with closing(self._connect()) as connection:
            connection.request(method, f"{path}?{query}" if query else path, content, headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())

    @property
    def log_text(self):
        return self._log.read_text() if self._final_log is None else self._final_log

    def logs(self):
        *lines, _unfinished = self.log_text.split("\n")
        return [json.loads(line) for line in lines]

    def wait_ready(self, timeout=60):
        self._wait_for("/readyz", timeout)

    def _wait_for(self, path, timeout):
        deadline = time.monotonic() + timeout
        while True:
            with suppress(ConnectionError):
                if self.get(path).status == 200:
                    return
            assert self.process.poll() is None, f"the service exited:\n{self.log_text}"
            assert time.monotonic() < deadline, f"no 200 from {path}:\n{self.log_text}"
            time.sleep(0.05)

    def _connect(self):
        if self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=context)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def _stop(self):
        self.process.terminate()
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            return False
        finally:
            self.process.kill()
            self.process.wait()
            self._final_log = self.log_text
            self._directory.cleanup()
        return True


def run_cli(*args, stdin=None, env=None, timeout=120):
    """Run a one-shot command. `stdin` is text or bytes; `.stdout` and `.stderr` are text."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
        env=_environment(env),
        capture_output=True,
        timeout=timeout,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def _environment(extra):
    return os.environ | {name: str(value) for name, value in (extra or {}).items()}
