"""The one-shot commands, as a kubectl user meets them."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from resolver import __version__
from resolver.cli.options import duration
from resolver.sandbox import SAMPLE_SNAPSHOT
from resolver.sandbox.process import free_ports
from tests.support.objects import grant, manifest
from tests.support.questions import WORKLOAD_RULES, api_calls, case_findings, create_chain, made_up
from tests.support.service import COMMAND, run_cli


@pytest.fixture
def cli(sandbox, cases, tmp_path):
    """Runs a command in a context whose namespace is that of the case "deployment"."""
    kubeconfig = sandbox.write_kubeconfig(tmp_path / "config", namespace="deployment")
    return lambda *args, **options: run_cli(*args, env={"KUBECONFIG": kubeconfig}, **options)


def test_resolve_draws_the_chain(cli):
    done = cli("resolve", "p", "-n", "operator-without-scale")

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        "Kibana.kibana.k8s.elastic.co/logs  ← root",
        "└─ Deployment/logs-kb  ← controller",
        "   └─ ReplicaSet/logs-kb-1",
        "      └─ Pod/p in operator-without-scale",
        "",
        "resolved: Its controller is Deployment/logs-kb.",
    ]


def test_resolve_prints_the_http_document_from_a_few_gets(sandbox, service, cli):
    expected = service.get("/resolve", pod="deployment/p").json
    before = len(api_calls(sandbox, "admin"))

    assert json.loads(cli("resolve", "p", "-o", "json").stdout) == expected
    assert [call["verb"] for call in api_calls(sandbox, "admin")[before:]] == ["get"] * 3
    assert yaml.safe_load(cli("resolve", "pods", "p", "-oyaml").stdout) == expected


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["resolve", "rs/web-1"], 0, "Deployment/web"),
        (["resolve", "kube-scheduler-control-1", "-A"], 0, "static"),
        (["resolve", "p", "-n", "owner-missing"], 1, "✗ owner_missing"),
        (["resolve", "pod/nope"], 1, "does not exist"),
        (["resolve", "shop/web"], 2, "use -n"),
        (["tree", "deploy/web"], 0, "take along 2 of 2"),
        (["audit", "-n", "version-no-longer-served"], 0, "unserved_version"),
        (["audit", "-n", "stray-volume", "--expect-owner", "pvc"], 0, "unowned"),
    ],
)
def test_exit_status(cli, args, status, said):
    done = cli(*args)

    assert done.returncode == status
    assert said in done.stdout + done.stderr


def test_audit_finds_what_the_cases_expect(cli, cases):
    done = cli("audit", "-A", "-o", "json")

    found, expected = case_findings(json.loads(done.stdout)["items"], cases)
    assert (done.returncode, found) == (1, expected)


def test_tree_looks_at_every_kind_and_says_which_it_could_not(sandbox, namespace, cli, tmp_path):
    deployment, *_ = create_chain(sandbox.api, namespace)
    sandbox.api.create(manifest("Secret", "key", namespace, controller=deployment))
    limited = sandbox.write_kubeconfig(tmp_path / "dave", token=sandbox.token("dave"))
    arguments = ("tree", "deploy/web", "-n", namespace, "-o", "json")

    assert "├─ ReplicaSet/web-1  would be deleted" in (whole := cli(*arguments[:4]).stdout)
    assert "└─ Secret/key  would be deleted" in whole
    assert cli("audit", "-n", namespace, "--kubeconfig", limited).returncode == 2
    grant(sandbox.api, "dave", WORKLOAD_RULES, namespace)
    partial = json.loads(cli(*arguments, "--kubeconfig", limited).stdout)
    assert ("Secret", "forbidden") in [(e["kind"], e["reason"]) for e in partial["unchecked"]]


def test_check_reads_standard_input_and_uses_the_contexts_namespace(cli, cases):
    good = manifest("ConfigMap", "good", controller=cases["deployment"]["Deployment.apps/web"])
    bad = manifest("ConfigMap", "bad", controller=made_up(name="\x1b[2J[red]\nforged"))

    assert cli("check", "-f", "-", stdin=yaml.safe_dump(good)).returncode == 0
    done = cli("check", "-f", "-", stdin=yaml.safe_dump_all([good, bad]).encode("utf-16"))
    assert done.returncode == 1
    assert r"names ReplicaSet \x1b[2J[red]\nforged as" in done.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["serve"], "no kubeconfig"),
        (["serve", "--kubeconfig", "absent"], "cannot read kubeconfig"),
        (["serve", "--kubeconfig", "{config}", "--context", "nope"], "no context 'nope'"),
        (["serve", "--listen", "0.0.0.0:0"], "choose --auth"),
        (["serve", "--listen", ":0"], "choose --auth"),
        (["serve", "--tls-cert", "a"], "go together"),
        (["serve", "--tls-cert", "a", "--tls-key", "b"], "cannot load a and b"),
        (["serve", "--watch", "nodes"], "never reads Nodes"),
        (["serve", "--namespace", "../x"], "not a valid namespace"),
        (["resolve", "p", "--kubeconfig", "{config}"], "cannot reach the API server"),
        (["check", "-f", SAMPLE_SNAPSHOT, "--kubeconfig", "{config}"], "cannot reach"),
        (["audit", "--snapshot", "{config}"], "config"),
    ],
)
def test_what_cannot_start_says_why_in_one_line(sandbox, tmp_path, args, cause):
    (closed_port,) = free_ports(1)
    config = sandbox.write_kubeconfig(
        tmp_path / "config", server=f"https://127.0.0.1:{closed_port}"
    )

    done = run_cli(*(str(each).format(config=config) for each in args))

    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in line


def test_probe_and_a_port_in_use(service):
    address = f"127.0.0.1:{service.port}"
    taken = run_cli("serve", "--listen", address, "--snapshot", SAMPLE_SNAPSHOT)

    assert run_cli("probe", "--listen", address).returncode == 0
    assert run_cli("probe", "--listen", f"127.0.0.1:{free_ports(1)[0]}").returncode == 1
    assert (taken.returncode, "Address already in use" in taken.stderr) == (2, True)


def test_help_version_and_completion_load_no_client():
    imports = run_cli("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    asking = {"_KUBE_RESOLVER_COMPLETE": "complete_bash", "COMP_WORDS": "k au", "COMP_CWORD": 1}

    assert "Examples:" in imports.stdout
    assert "typer" in imports.stderr
    assert "aiohttp" not in imports.stderr
    assert run_cli("--version").stdout == f"kube-resolver {__version__}\n"
    assert run_cli(env=asking).stdout.split() == ["audit"]


@pytest.mark.parametrize("args", [["db-0"], ["-n", "shop", "pod/db-0"], ["tree", "sts/db"]])
def test_the_kubectl_plugin_needs_no_verb(args):
    plugin = Path(sys.executable).with_name("kubectl-owner")

    assert b"StatefulSet/db" in subprocess.check_output(
        [plugin, *args, "--snapshot", SAMPLE_SNAPSHOT]
    )


def test_colour_only_on_a_terminal():
    command = [*COMMAND, "resolve", "db-0", "--snapshot", SAMPLE_SNAPSHOT]
    reading, terminal = pty.openpty()

    subprocess.run(command, stdout=terminal, env={"TERM": "xterm"}, check=True)

    assert b"\x1b[" in os.read(reading, 10_000)
    assert b"\x1b[" not in subprocess.check_output(command)
    os.close(reading)
    os.close(terminal)


@pytest.mark.parametrize(("text", "seconds"), [("90", 90), ("1h30m", 5400), ("500ms", 0.5)])
def test_durations(text, seconds):
    assert duration(text, "--flag") == seconds
