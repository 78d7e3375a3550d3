"""The library leaves its host as it found it, and the manual's examples work."""

import asyncio
import gc
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from resolver import Resolver, ResolverError
from resolver.sandbox import SAMPLE_SNAPSHOT
from tests.support.objects import manifest
from tests.support.questions import create_chain
from tests.support.scripted import scripted_kubeconfig
from tests.support.simulated import SimulatedServer, resolver_on

ROOT = Path(__file__).parents[2]

HOST = """
import asyncio, logging, signal, sys
import resolver
from resolver import Client, NotFound, ResolverError
assert not {{"kubernetes_asyncio", "aiohttp.web", "resolver.web"}} & set(sys.modules)
{before}
def state():
    loops = asyncio.get_event_loop_policy()
    return logging.root.handlers[:], signal.getsignal(signal.SIGTERM), loops

async def main():
    found = state()
    async with resolver.Resolver.connect(sys.argv[1], namespaces="static-pod") as ours:
        assert (await ours.resolve("kube-scheduler-control-1")).status == "static"
        from kubernetes_asyncio import client, config
        async with await config.new_client_from_config(sys.argv[1]) as theirs:
            pods = await client.CoreV1Api(theirs).list_namespaced_pod("static-pod")
    import structlog
    assert isinstance(pods, client.V1PodList) and state() == found and not structlog.is_configured()

asyncio.run(main())
"""


@pytest.mark.parametrize("before", ["", "import kubernetes_asyncio.client"])
def test_a_hosts_own_client_works_and_nothing_is_printed_or_configured(sandbox, cases, before):
    program = [sys.executable, "-c", HOST.format(before=before), sandbox.kubeconfig]

    done = subprocess.run(program, capture_output=True, text=True, timeout=120)

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


async def test_two_clusters_side_by_side_leave_no_task_or_socket(
    sandbox, cases, simulated, tmp_path
):
    simulated.create("Pod", "p", namespace="deployment")

    def sockets():
        gc.collect()
        return {each.laddr for each in psutil.Process().net_connections()}

    before = sockets()
    async with (
        scripted_kubeconfig(simulated, tmp_path) as other,
        Resolver.connect(sandbox.kubeconfig) as first,
        Resolver.connect(other) as second,
    ):
        answers = [await each.resolve("deployment/p") for each in (first, second)]
        events = first.watch_pods(namespace="bare-pod")
        await anext(events), await anext(events), await first.audit()
        ours = {
            task
            for task in asyncio.all_tasks()
            if "/resolver/" in task.get_coro().cr_code.co_filename
        }

    assert [each.status for each in answers] == ["resolved", "unowned"]
    assert len(ours) > 16
    assert (asyncio.all_tasks(), sockets() - before) == ({asyncio.current_task()}, set())
    assert [event async for event in events] == []
    with pytest.raises(ResolverError, match="closed"):
        await first.resolve("deployment/p")


async def test_a_question_in_flight_gets_an_error_and_is_not_cancelled(tmp_path):
    asked = asyncio.Event()

    class Silent(SimulatedServer):
        async def __call__(self, request):
            if request.path.endswith("/slow"):
                asked.set()
                await asyncio.Future()
            return await super().__call__(request)

    async with resolver_on(Silent(), tmp_path) as resolver:
        asking = asyncio.create_task(resolver.resolve("ns/slow"))
        await asked.wait()

    with pytest.raises(ResolverError, match="closed"):
        await asking


async def test_what_cannot_be_opened_says_why(sandbox, tmp_path):
    powerless = sandbox.write_kubeconfig(tmp_path / "config", token="rejected")
    attempts = {
        "cannot read kubeconfig": Resolver.connect(tmp_path / "absent"),
        "not a valid namespace": Resolver.connect(sandbox.kubeconfig, namespaces="../x"),
        "absent": Resolver.from_snapshot(tmp_path / "absent"),
        "have not synced|still syncing": Resolver.connect(powerless, ready_timeout=0.2),
    }

    for cause, attempt in attempts.items():
        with pytest.raises(ResolverError, match=cause):
            await attempt.__aenter__()
    assert asyncio.all_tasks() == {asyncio.current_task()}


def examples():
    pages = (ROOT / name for name in ("README.md", "docs/python.md"))
    return [
        code
        for page in pages
        for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
    ]


def test_the_manuals_examples_run_and_print_what_they_say(
    sandbox, serve, tmp_path, monkeypatch, capsys
):
    service = serve("--snapshot", SAMPLE_SNAPSHOT, "--pod-state")
    (tmp_path / "dump.json").write_bytes(SAMPLE_SNAPSHOT.read_bytes())
    sandbox.api.create(manifest("Namespace", "shop"))
    create_chain(sandbox.api, "shop")
    monkeypatch.setenv("KUBECONFIG", str(sandbox.kubeconfig))
    monkeypatch.chdir(tmp_path)

    assert len(examples()) >= 4
    for code in examples():
        exec(code.replace("http://127.0.0.1:8080", service.url), {})
        said = re.findall(r"# prints: (.*)", code)
        assert said
        assert set(said) <= set(capsys.readouterr().out.splitlines())


def test_the_manuals_examples_pass_strict_mypy_and_a_wrong_one_does_not(tmp_path):
    wrong = "import resolver\nasync def f(c: resolver.Client) -> int: return await c.pods()\n"
    for number, code in enumerate([wrong, *examples()]):
        (tmp_path / f"example_{number}.py").write_text(code)

    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", *tmp_path.glob("*.py")],
        capture_output=True,
        text=True,
        cwd=ROOT,
    )

    assert re.findall(r"(example_\d+).py:\d+: error", done.stdout) == ["example_0"], done.stdout
