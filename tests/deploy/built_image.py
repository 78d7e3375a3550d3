"""`make test-image`: build the image with buildah, and run it against the sandbox.

It needs neither a daemon nor an image registry: the base is a minimal Debian made here.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import resolver
from resolver.sandbox import cache_directory
from tests.support.objects import grant, manifest

ROOT = Path(__file__).parents[2]
# Read on import, before the tests get a home of their own: pip's settings and cache are there.
HOME = str(Path.home())
DEBIAN, ITS_PYTHON = "bookworm", "3.11"
# Debian links /var/run to /run, and in a chroot buildah would follow that link out of the image.
ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def _buildah(tmp_path_factory):
    """Give buildah a store of its own, and settings that work inside another container."""
    if os.geteuid() != 0 or not all(map(shutil.which, ("buildah", "debootstrap"))):
        pytest.fail("this needs root, buildah and debootstrap", pytrace=False)
    store = tmp_path_factory.mktemp("buildah")
    settings = store / "storage.conf"
    settings.write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{store}/graph"\nrunroot = "{store}/run"\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_STORAGE_CONF", str(settings))
        patch.setenv("BUILDAH_ISOLATION", "chroot")
        yield
    shutil.rmtree(store)


@pytest.fixture(scope="module")
def base(_buildah):
    debian = cache_directory() / f"debian-{DEBIAN}"
    if not debian.exists():
        partial = debian.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        packages = "--include=python3,python3-venv,python-is-python3"
        run("debootstrap", "--variant=minbase", packages, DEBIAN, partial)
        partial.rename(debian)
    container = run("buildah", "from", "scratch").strip()
    run("buildah", "copy", container, debian, "/")
    run("buildah", "config", f"--env=PATH={os.defpath}", container)
    run("buildah", "commit", "--rm", container, "localhost/base")
    return "localhost/base"


@pytest.fixture(scope="module")
def image(base, tmp_path_factory):
    # Fetched out here, where pip has this machine's index, proxy and certificates.
    wheels = tmp_path_factory.mktemp("wheels")
    download = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "-qq",
        "--only-binary=:all:",
        f"--dest={wheels}",
    ]
    for name in ("build", "runtime"):
        wanted = [f"--python-version={ITS_PYTHON}", "-r", ROOT / "requirements" / f"{name}.txt"]
        run(*download, *wanted, env=os.environ | {"HOME": HOME})
    (wheels / "pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")

    mounts = f"-v {wheels}:/wheels:ro -v {wheels}/pip.conf:/etc/pip.conf:ro"
    arguments = f"ARGS=--pull-never --build-arg BASE={base} {mounts}"
    run("make", "image", "ENGINE=buildah", arguments, cwd=ROOT)
    return f"localhost/kube-resolver:{resolver.__version__}"


def test_the_image_serves_in_a_cluster_without_root(image, sandbox, namespace, serve, tmp_path):
    web = sandbox.api.create(manifest("StatefulSet.apps", "web", namespace))
    sandbox.api.create(manifest("Pod", "web-0", namespace, controller=web))
    reading = {"apiGroups": ["", "apps", "batch"], "resources": ["*"]}
    grant(sandbox.api, "alice", [reading | {"verbs": ["get", "list", "watch"]}], namespace)
    tmp_path.chmod(0o755)
    (tmp_path / "token").write_text(sandbox.token("alice"))
    (tmp_path / "ca.crt").write_bytes(sandbox.ca_file.read_bytes())

    config = json.loads(run("buildah", "inspect", "--type=image", image))["OCIv1"]["config"]
    assert config["Cmd"] == ["serve"]
    container = run("buildah", "from", "--pull-never", image).strip()
    files = Path(run("buildah", "mount", container).strip())
    command = [
        *("buildah", "run", f"--volume={tmp_path}:{ACCOUNT}:ro"),
        "--env=KUBERNETES_SERVICE_HOST=127.0.0.1",
        f"--env=KUBERNETES_SERVICE_PORT={sandbox.port}",
        *(container, "--", *config["Entrypoint"]),
    ]
    service = serve(f"--namespace={namespace}", command=command)

    answer = service.get("/resolve", pod=f"{namespace}/web-0").json
    assert (answer["status"], answer["controller"]["kind"]) == ("resolved", "StatefulSet")
    assert service.get("/static/main.js").status == 200
    run(*command, "probe", f"--listen=127.0.0.1:{service.port}", "/readyz")
    family = psutil.Process(service.process.pid).children(recursive=True)
    (server,) = (each for each in family if not each.children())
    assert {*server.uids(), *server.gids()} == {65532}
    server.terminate()
    assert service.process.wait(30) == 0
    written = [each for each in files.rglob("*") if each.lstat().st_uid == 65532]
    assert written == [], "a read-only root would forbid these"
