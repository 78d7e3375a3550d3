"""`--server`: the commands ask a running service, and print what they would have printed."""

import json

import pytest

from tests.support.command import invoke
from tests.support.objects import manifest
from tests.support.questions import made_up
from tests.support.service import run_cli

BAD = manifest("ConfigMap", "bad", controller=made_up())


@pytest.mark.parametrize(
    "args",
    [
        ["resolve", "p"],
        ["resolve", "p", "nope", "-o", "json"],
        ["resolve", "configmaps", "nope"],
        ["resolve", "shop/web"],
        ["resolve", "-f", "-"],
        ["pods", "-o", "name"],
        ["workloads", "-o", "name"],
        ["target", "rs/web-1"],
        ["tree", "deploy/web", "-o", "name"],
        ["check", "-f", "-"],
    ],
    ids=" ".join,
)
def test_a_service_gives_what_the_cluster_gives(cli, service, args):
    direct = cli(*args, stdin=json.dumps(BAD))
    served = invoke(*args, "--server", service.url, "-n", "deployment", stdin=json.dumps(BAD))

    assert (served.returncode, served.stdout) == (direct.returncode, direct.stdout)
    assert served.stdout or served.stderr == direct.stderr != ""


def test_a_token_and_a_ca(sandbox, cases, serve, tmp_path):
    ca = sandbox.ca_file
    tls = ("--tls-cert", ca, "--tls-key", ca.with_suffix(".key"))
    scope = ("--kubeconfig", sandbox.kubeconfig, "-n", "deployment")
    service = serve(*scope, "--auth", "kubernetes", *tls, ca_file=ca)
    (token := tmp_path / "token").write_text(sandbox.token("admin") + "\n")
    ask = ("resolve", "p", "-n", "deployment", "--server", service.url)

    assert invoke(*ask, "--ca-file", ca, "--token-file", token).returncode == 0
    assert "token" in invoke(*ask, "--certificate-authority", ca).stderr
    assert "certificate verify failed" in invoke(*ask, "--token-file", token).stderr
    # Only a process of its own loads aiohttp without the system's CAs.
    assert run_cli(*ask, "--token", token.read_text(), env={"SSL_CERT_FILE": ca}).returncode == 0
