"""ownership-cases.yaml, as objects on a real API server."""

import uuid

from tests.support.objects import KINDS, OWNERSHIP_CASES, api_version, manifest

CASES = OWNERSHIP_CASES["cases"]


def label(identity):
    """An identity in an answer, or a stored object, as "Kind.group/name". None stays None."""
    if identity is None:
        return None
    group = identity["apiVersion"].rpartition("/")[0]
    kind = f"{identity['kind']}.{group}" if group else identity["kind"]
    return f"{kind}/{identity.get('metadata', identity)['name']}"


def _install_kinds(api):
    """Define the cases' custom kinds, unless they are there already."""
    definitions = api.list("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    present = {f"{crd['spec']['names']['kind']}.{crd['spec']['group']}" for crd in definitions}
    for name, traits in KINDS.items():
        if name not in present:
            kind, _, group = name.partition(".")
            api.install_crd(group, kind, **traits)


def create_cases(api):
    """Return {case: {label: stored object}}, with labels as the file writes them."""
    _install_kinds(api)
    return {name: _create_case(api, name, case["objects"]) for name, case in CASES.items()}


def _create_case(api, case, objects):
    for namespace in {case, *(_parse(written, case)[2] for written in objects)}:
        api.create(manifest("Namespace", namespace))

    stored = {}
    for written, traits in objects.items():
        wanted = manifest(*_parse(written, case))
        if traits.get("replicas") == "unset":
            del wanted["spec"]["replicas"]
        stored[written] = api.create(wanted)

    # References come second, because a cycle has no first member.
    for written, traits in objects.items():
        references = [_reference(owner, case, stored) for owner in traits.get("owners", ())]
        if "controller" in traits:
            references.append(_reference(traits["controller"], case, stored) | {"controller": True})
        if references:
            patch = {"metadata": {"ownerReferences": references}}
            stored[written] = api.patch(stored[written], patch)
    return stored


def _parse(written, case):
    kind, _, rest = written.partition("/")
    name, _, elsewhere = rest.partition("@")
    return kind, name, f"{case}-{elsewhere}" if elsewhere else case


def _reference(written, case, stored):
    traits = {"to": written} if isinstance(written, str) else written
    kind, name, _ = _parse(traits["to"], case)
    owner = None if traits.get("staleUid") else stored.get(traits.get("uidOf", traits["to"]))
    return {
        "apiVersion": traits.get("apiVersion", api_version(kind)),
        "kind": traits.get("kind", kind.partition(".")[0]),
        "name": name,
        "uid": owner["metadata"]["uid"] if owner else str(uuid.uuid4()),
    }
