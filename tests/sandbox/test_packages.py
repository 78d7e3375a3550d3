import platform
import sys

import pytest

from resolver.sandbox import SandboxUnavailable, install
from tests.support.tools import require


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBE_RESOLVER_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")


def test_an_installed_program_needs_no_installer(monkeypatch):
    programs = require("wrk")
    monkeypatch.setitem(sys.modules, "rattler", None)
    assert install("wrk") == programs
    assert (programs / "wrk").exists()


@pytest.mark.usefixtures("empty_cache")
def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SandboxUnavailable, match=r"\.\[sandbox\]"):
        install("etcd")


@pytest.mark.usefixtures("empty_cache")
def test_another_platform_is_named(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(SandboxUnavailable, match="this is Linux aarch64"):
        install("etcd")
