from pathlib import Path

import pytest

import resolver
from tests.support.service import run_cli
from tests.support.tools import KUBERNETES_VERSION

SIDECAR = Path(__file__).parents[2] / "deploy" / "sidecar"


@pytest.mark.skipif(int(KUBERNETES_VERSION.split(".")[1]) < 29, reason="no native sidecars yet")
def test_the_sidecar_works_with_its_own_rights(kubectl, restricted, run_pod, refusals, workload):
    workload("apps/v1", "Deployment", "web", restricted)
    kubectl("apply", "-k", SIDECAR, "--namespace", restricted)
    service, container = run_pod("autoscaler", restricted)

    assert container["restartPolicy"] == "Always"
    assert container["image"] == f"kube-resolver:{resolver.__version__}"
    (listen,) = (arg for arg in container["args"] if arg.startswith("--listen="))
    for probe in ("startupProbe", "livenessProbe"):
        _, *args = container[probe]["exec"]["command"]
        args[args.index(listen)] = f"--listen=127.0.0.1:{service.port}"
        assert run_cli(*args).returncode == 0

    answer = service.get("/resolve", pod=f"{restricted}/web").json
    assert (answer["status"], answer["controller"]["kind"]) == ("resolved", "Deployment")
    assert refusals(restricted) == []
