from functools import partial

import pytest

from resolver.sandbox import SAMPLE_SNAPSHOT
from tests.support.command import invoke


@pytest.fixture
def cli(sandbox, cases, tmp_path):
    """Runs a command in a context whose namespace is that of the case "deployment"."""
    kubeconfig = sandbox.write_kubeconfig(tmp_path / "config", namespace="deployment")
    return partial(invoke, env={"KUBECONFIG": kubeconfig})


@pytest.fixture
def sample():
    """Runs a command on the demo's dump."""
    return partial(invoke, env={"KUBE_RESOLVER_SNAPSHOT": SAMPLE_SNAPSHOT})
