import json
import shutil

from tests.deploy.programs import DEPLOY, by_kind, kubectl, objects, template
from tests.support.objects import RBAC, manifest


def test_the_component_fits_a_users_own_kustomization(tmp_path):
    scaler = manifest("StatefulSet.apps", "scaler", labels={"kube-resolver-sidecar": "true"})
    scaler["spec"]["template"]["spec"] |= {
        "serviceAccountName": "my-scaler",
        "initContainers": [{"name": "migrate", "image": "pause"}],
    }
    own = [scaler, manifest("ServiceAccount", "my-scaler"), manifest("Deployment.apps", "other")]
    own.append(manifest(f"Role.{RBAC}", "own"))
    (tmp_path / "own.yaml").write_text("\n---\n".join(map(json.dumps, own)))
    shutil.copytree(DEPLOY / "sidecar" / "component", tmp_path / "component")
    settings = {"namespace": "shop", "namePrefix": "prod-"}
    kustomization = {"resources": ["own.yaml"], "components": ["component"], **settings}
    (tmp_path / "kustomization.yaml").write_text(json.dumps(kustomization))

    built = objects(kubectl("kustomize", tmp_path).stdout)

    kinds = by_kind(built)
    pod = kinds["StatefulSet"]["spec"]["template"]["spec"]
    assert [each["name"] for each in pod["initContainers"]] == ["kube-resolver", "migrate"]
    assert "initContainers" not in kinds["Deployment"]["spec"]["template"]["spec"]
    (subject,) = kinds["RoleBinding"]["subjects"]
    assert subject["name"] == pod["serviceAccountName"] == "prod-my-scaler"
    roles = {each["metadata"]["name"]: each for each in built if each["kind"] == "Role"}
    assert set(roles) == {"prod-own", "prod-my-scaler-kube-resolver"}
    charts = by_kind(objects(template({"namespaces": ["shop"], "tls": {"source": "none"}}).stdout))
    assert roles[kinds["RoleBinding"]["roleRef"]["name"]]["rules"] == charts["Role"]["rules"]
