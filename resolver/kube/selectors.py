"""A workload's pod selector, as a label-selector string."""

from typing import Any

import msgspec

from resolver.graph.kinds import GroupKind
from resolver.kube.errors import Undecodable

_CRON_JOB = GroupKind("batch", "CronJob")
_REPLICATION_CONTROLLER = GroupKind("", "ReplicationController")
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


class Selector(msgspec.Struct, frozen=True):
    uid: str
    """Of the object that it was read from, which may be a successor of the one asked about."""
    text: str


class _Requirement(msgspec.Struct):
    key: str
    operator: str
    values: list[str] | None = None


class _LabelSelector(msgspec.Struct, rename="camel"):
    match_labels: dict[str, str] | None = None
    match_expressions: list[_Requirement] | None = None


def field_at(document: Any, path: str) -> Any:
    """The value at a path such as `.spec.selector`, or None."""
    for key in path.strip(".").split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def well_known_selector(kind: GroupKind, manifest: dict[str, Any]) -> str:
    if kind == _CRON_JOB:
        labels = field_at(manifest, ".spec.jobTemplate.spec.template.metadata.labels")
        return _format({"matchLabels": labels})
    selector = field_at(manifest, ".spec.selector")
    return _format({"matchLabels": selector} if kind == _REPLICATION_CONTROLLER else selector)


def _format(document: object) -> str:
    """Spelled and ordered as Kubernetes prints a selector."""
    try:
        selector = msgspec.convert(document or {}, _LabelSelector)
        terms = [(key, f"{key}={value}") for key, value in (selector.match_labels or {}).items()]
        for each in selector.match_expressions or ():
            values = ",".join(sorted(each.values or ()))
            terms.append((each.key, _OPERATORS[each.operator].format(key=each.key, values=values)))
    except (msgspec.ValidationError, KeyError) as error:
        raise Undecodable(f"the selector is malformed: {error}") from None
    return ",".join(term for _, term in sorted(terms, key=lambda term: term[0]))
