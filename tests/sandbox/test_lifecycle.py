"""However a sandbox ends, nothing of it is left."""

import os
import signal
import subprocess
import sys
import tempfile

import psutil
import pytest

from resolver.sandbox import SandboxError
from tests.support.objects import eventually
from tests.support.tools import KUBERNETES_VERSION, require_control_plane, start_sandbox

PROGRAM = """
import sys, time
from resolver.sandbox import Sandbox

with Sandbox(sys.argv[1]):
    print("up", flush=True)
    time.sleep(120)
"""


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def owner(tmp_path):
    """A program that is starting a sandbox in `tmp_path`."""
    require_control_plane()
    with psutil.Popen(
        [sys.executable, "-c", PROGRAM, KUBERNETES_VERSION],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
    ) as process:
        eventually(lambda: len(process.children()) == 2, timeout=60)
        yield process
        if process.poll() is None:
            process.kill()


@pytest.mark.parametrize(
    ("ending", "once_up"), [(signal.SIGINT, True), (signal.SIGINT, False), (signal.SIGTERM, False)]
)
def test_a_signal_leaves_nothing(owner, tmp_path, ending, once_up):
    if once_up:
        assert owner.stdout.readline() == b"up\n"
    children = owner.children()
    assert list(tmp_path.iterdir())

    owner.send_signal(ending)
    owner.wait(30)

    assert all(map(ended, children))
    assert not list(tmp_path.iterdir())


def test_the_servers_die_with_a_killed_owner(owner):
    children = owner.children()
    owner.kill()
    eventually(lambda: all(map(ended, children)))


def test_a_failed_start_shows_the_log_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(psutil.Process().children())

    with (
        pytest.raises(SandboxError, match="unknown flag: --no-such-flag"),
        start_sandbox(apiserver_flags=["--no-such-flag"]),
    ):
        pass

    assert set(psutil.Process().children()) <= before
    assert not list(tmp_path.iterdir())
