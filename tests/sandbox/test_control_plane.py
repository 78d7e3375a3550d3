import json
from collections import Counter

import pytest

from resolver.sandbox import SAMPLE_SNAPSHOT, AdminClient, ApiFailure, create_sample
from resolver.sandbox.sample import dump_sample
from tests.support.objects import eventually, grant, manifest, new_namespace


def test_a_user_has_only_granted_rights_and_is_audited(sandbox, namespace):
    alice = AdminClient(sandbox.port, sandbox.ca_file, sandbox.token("alice"))
    pods = f"/api/v1/namespaces/{namespace}/pods"
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}

    granted = grant(sandbox.api, "alice", [rule], namespace)
    assert alice.request("GET", pods)["items"] == []
    granted.revoke()
    with pytest.raises(ApiFailure) as refusal:
        alice.request("GET", pods)
    alice.close()

    assert refusal.value.status == 403
    events = [event for event in sandbox.audit_events() if event["requestURI"] == pods]
    assert [event["user"]["username"] for event in events] == ["alice", "alice"]


def test_the_bundled_snapshot_is_of_the_current_sample(own_sandbox):
    def census(items):
        return Counter((item["kind"], item["metadata"].get("namespace")) for item in items)

    create_sample(own_sandbox)
    own_sandbox.stop_controllers()

    assert own_sandbox.api.get("v1", "Pod", "db-0", "shop")
    live = census(dump_sample(own_sandbox))
    bundled = census(json.loads(SAMPLE_SNAPSHOT.read_text())["items"])
    # Kubernetes keeps a few objects of its own there, which differ between versions.
    for each in (live, bundled):
        del each["ConfigMap", "kube-system"], each["Namespace", None]
    assert live == bundled, "run: python -m resolver.sandbox"


def test_a_restore_undoes_later_writes(own_sandbox):
    api = own_sandbox.api
    namespace = new_namespace(api)
    api.create(manifest("ConfigMap", "before", namespace))
    own_sandbox.backup_etcd()
    api.create(manifest("ConfigMap", "after", namespace))

    own_sandbox.restore_etcd()

    assert [each["metadata"]["name"] for each in api.list("v1", "ConfigMap", namespace)] == [
        "before"
    ]


def test_the_garbage_collector_collects(own_sandbox):
    api = own_sandbox.api
    namespace = new_namespace(api)
    owner = api.create(manifest("ConfigMap", "owner", namespace))
    api.create(manifest("Secret", "child", namespace, controller=owner))
    own_sandbox.start_controllers("garbagecollector", "namespace", "clusterrole-aggregation")

    api.delete(owner)

    eventually(lambda: api.get("v1", "Secret", "child", namespace) is None)
