"""The product as users install it: by the Dockerfile's steps, which make a wheel, and from git.

built_image.py runs the image itself.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import resolver
from resolver.sandbox import SAMPLE_SNAPSHOT
from tests.support.service import Service

ROOT = Path(__file__).parents[2]
# Read on import, before the tests get a home of their own: pip's settings and cache are there.
HOME = str(Path.home())


def build_stage():
    text = (ROOT / "deploy" / "Dockerfile").read_text().replace("\\\n", "")
    return [line.partition(" ")[::2] for line in text.split("\nFROM ")[1].splitlines()]


def copy(sources, destination):
    for source in sources:
        assert f"!{source}" in (ROOT / ".dockerignore").read_text().splitlines()
        if (ROOT / source).is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / source, destination, ignore=ignore)
        else:
            shutil.copy(ROOT / source, destination)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """A virtual environment made by the Dockerfile's build stage, without a container engine."""
    prefix, source = tmp_path_factory.mktemp("opt"), tmp_path_factory.mktemp("src")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "HOME": HOME}
    for instruction, rest in build_stage():
        if instruction == "COPY":
            *sources, destination = rest.split()
            copy(sources, source / destination)
        elif instruction == "ENV":
            environment.update([rest.split("=")])
        elif instruction == "RUN":
            script = rest.replace("/opt/kube-resolver", str(prefix))
            subprocess.run(script, shell=True, cwd=source, env=environment, check=True, timeout=600)
    shutil.rmtree(source)
    return prefix


def test_the_install_steps_give_a_working_precompiled_command(prefix):
    installed = set(prefix.rglob("*"))

    def run(*args):
        command = [prefix / "bin" / "kube-resolver", *args]
        return subprocess.run(command, env={}, cwd=prefix, capture_output=True, text=True)

    assert resolver.__version__ in run("--version").stdout
    audit = run("audit", "-A", "-o", "json", "--snapshot", SAMPLE_SNAPSHOT)
    assert '"items"' in audit.stdout, audit.stderr
    assert set(prefix.rglob("*")) == installed, "it had to write, which a read-only root forbids"
    assert not {"pip", "hatchling", "rattler"} & {each.name for each in prefix.glob("lib/*/*/*")}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_serves_from_outside_the_checkout(prefix, sandbox, cases, origin, monkeypatch):
    monkeypatch.chdir(prefix)
    if origin == "git":
        pip = [sys.executable, "-m", "pip", "--quiet", "--python", prefix / "bin" / "python"]
        install = ["install", "--force-reinstall", "--no-deps", f"git+file://{ROOT}"]
        subprocess.run([*pip, *install], env=os.environ | {"HOME": HOME}, check=True, timeout=600)

    command = [prefix / "bin" / "kube-resolver"]
    with Service("--kubeconfig", sandbox.kubeconfig, command=command) as service:
        assert service.get("/resolve", pod="rollout/p").json["controller"]["kind"] == "Rollout"
        assert service.get("/static/main.js").status == 200
