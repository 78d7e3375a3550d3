"""Each way to authenticate, and how it is renewed, on the real API server."""

import asyncio
import json
import os
from base64 import b64encode
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from resolver.kube import credentials
from resolver.kube.client import RestClient
from resolver.kube.credentials import Credentials
from resolver.kube.errors import ConfigError, CredentialsFailed, Unauthorized
from resolver.kube.kubeconfig import load_context
from tests.support.tools import start_sandbox

AUTHORITY = trustme.CA()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    authority = tmp_path_factory.mktemp("clients") / "ca.pem"
    AUTHORITY.cert_pem.write_to_path(authority)
    with start_sandbox(apiserver_flags=[f"--client-ca-file={authority}"]) as started:
        yield started


@pytest.fixture(autouse=True)
def _no_pause_between_renewals(monkeypatch):
    monkeypatch.setattr(credentials, "_SHORTEST_LIFE", 0)


@asynccontextmanager
async def connected(cluster, directory, user):
    """Yields a function that makes a request and says whom the server took it to be from."""
    path = None
    if user is not None:
        config = json.loads(cluster.kubeconfig.read_text())
        config["users"][0]["user"] = user
        path = directory / "kubeconfig"
        path.write_text(json.dumps(config))
    client = RestClient(Credentials(path and str(path)))

    async def who():
        async with client.request("/api", seconds=30) as reply:
            request = reply.response.headers["Audit-Id"]
        events = await asyncio.to_thread(cluster.audit_events)
        return next(each["user"]["username"] for each in events if each["auditID"] == request)

    try:
        yield who
    finally:
        await client.close()
    assert path is None or path.read_text() == json.dumps(config)


def plugin(directory, status):
    """A credential plugin that prints the status in a file, and counts its runs."""
    (directory / "status").write_text(json.dumps({"status": status}))
    script = 'cd "$0"; printf x >> runs; cat status'
    command = {"command": "sh", "args": ["-c", script, str(directory)]}
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **command}}


def expiring_in(seconds):
    return {"expirationTimestamp": (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()}


def certificate(name):
    issued = AUTHORITY.issue_cert("client.example", common_name=name)
    return issued.cert_chain_pems[0].bytes(), issued.private_key_pem.bytes()


async def test_a_token_file_is_read_again_on_a_401(cluster, tmp_path):
    (tmp_path / "token").write_text("expired\n")
    async with connected(cluster, tmp_path, {"tokenFile": "token"}) as who:
        with pytest.raises(Unauthorized):
            await who()
        (tmp_path / "token").write_text(cluster.token("alice") + "\n")

        assert await who() == "alice"


async def test_in_a_pod_the_service_account_token_is_followed(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "_REREAD_INTERVAL", 0)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    monkeypatch.setenv("KUBE_RESOLVER_SERVICE_ACCOUNT_DIR", str(tmp_path))
    (tmp_path / "ca.crt").write_bytes(cluster.ca_file.read_bytes())
    (tmp_path / "token").write_text(cluster.token("alice"))
    async with connected(cluster, tmp_path, None) as who:
        assert await who() == "alice"
        (tmp_path / "token").write_text(cluster.token("bob"))
        assert await who() == "bob"


async def test_a_plugin_runs_again_only_when_its_token_expires(cluster, tmp_path):
    user = plugin(tmp_path, {"token": cluster.token("alice"), **expiring_in(1)})
    async with connected(cluster, tmp_path, user) as who:
        assert await who() == "alice"
        plugin(tmp_path, {"token": cluster.token("bob"), **expiring_in(3600)})

        assert [await who() for _ in range(3)] == ["bob"] * 3
    assert (tmp_path / "runs").read_text() == "xx"


async def test_a_plugins_client_certificate_is_renewed(cluster, tmp_path):
    def issuing(name):
        pair = zip(("clientCertificateData", "clientKeyData"), certificate(name), strict=True)
        return plugin(tmp_path, {key: pem.decode() for key, pem in pair} | expiring_in(1))

    async with connected(cluster, tmp_path, issuing("first")) as who:
        assert await who() == "first"
        issuing("second")
        assert await who() == "second"


async def test_an_inline_client_certificate(cluster, tmp_path):
    pair = zip(("client-certificate-data", "client-key-data"), certificate("inline"), strict=True)
    async with connected(cluster, tmp_path, {k: b64encode(pem).decode() for k, pem in pair}) as who:
        assert await who() == "inline"


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ({"exec": {"apiVersion": "v1", "command": "no-such", "installHint": "Get it"}}, "Get it"),
        ({"exec": {"apiVersion": "v1", "command": "false"}}, "exited with 1"),
        (
            {"exec": {"apiVersion": "v1", "command": "echo", "args": ["s3cret"]}},
            "no ExecCredential",
        ),
        ({"tokenFile": "absent"}, "No such file"),
        ({"token": "s3cret\x00"}, "characters"),
        ({"client-certificate-data": "s3cret", "client-key-data": "s3cret"}, "malformed"),
        ({"token": "s3cret", "as": "someone"}, "impersonates"),
    ],
)
async def test_bad_credentials_name_the_cause_and_no_secret(cluster, tmp_path, user, cause):
    async with connected(cluster, tmp_path, user) as who:
        with pytest.raises(CredentialsFailed, match=cause) as raised:
            await who()

    assert "s3cret" not in str(raised.value)


def test_several_files_merge_as_in_kubectl(tmp_path, monkeypatch):
    (tmp_path / "deeper").mkdir()
    files = {
        "empty": "",
        "first": "current-context: a\nusers: [{name: u, user: {token: first}}]",
        "deeper/second": """
            current-context: b
            contexts: [{name: a, context: {cluster: c, user: u, namespace: shop}}]
            clusters:
              - {name: c, cluster: {server: 'https://127.0.0.1:1', certificate-authority: ca}}
            users: [{name: u, user: {token: second}}]
        """.rstrip(),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / n) for n in ["absent", *files]))

    context = load_context()

    assert (context.name, context.namespace, context.user) == ("a", "shop", {"token": "first"})
    assert context.cluster["certificate-authority"] == str(tmp_path / "deeper" / "ca")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no current-context"),
        ("just text", "not a kubeconfig"),
        ("users: [{name: u, user: {token: 's3cret}}]", "not valid YAML"),
        ("users: {token: s3cret}", "must be a list"),
        ("current-context: a", "no context 'a'"),
        ("current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", "no cluster"),
    ],
)
def test_a_bad_kubeconfig_names_the_cause_and_no_secret(tmp_path, text, cause):
    (tmp_path / "config").write_text(text)

    with pytest.raises(ConfigError, match=cause) as raised:
        load_context(str(tmp_path / "config"))

    assert "s3cret" not in str(raised.value)
