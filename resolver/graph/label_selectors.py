"""Label selectors in their string form, by the grammar of apimachinery's `labels.Parse`."""

import operator
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from resolver.model.errors import BadRequest

_NAME = r"[A-Za-z0-9](?:[-\w.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_KEY = re.compile(rf"(?:(?=[^/]{{1,253}}/){_DNS_LABEL}(?:\.{_DNS_LABEL})*/)?{_NAME}", re.ASCII)
_VALUE = re.compile(rf"(?:{_NAME})?", re.ASCII)
_INTEGER = re.compile(r"[0-9]{1,18}")
_TERM = re.compile(
    r"""\s*+(?P<absent>!)?\s*+(?P<key>[^\s=!(),<>]++)\s*+
    (?: (?P<relation>==|=|!=|<|>)(?P<value>[^,]*+) | (?P<set>in|notin)\s*+\((?P<values>[^()]*+)\) )?
    \s*+(?:\Z|,(?!\Z))""",
    re.ASCII | re.VERBOSE,
)
_OPERATORS = {"=": "in", "==": "in", "!=": "notin"}
_COMPARISONS = {"<": operator.lt, ">": operator.gt}


class Requirement(NamedTuple):
    key: str
    operator: str
    """in, notin, exists, !, < or >."""
    values: frozenset[str] = frozenset()

    def admits(self, value: str | None) -> bool:
        if compare := _COMPARISONS.get(self.operator):
            (bound,) = self.values
            return bool(value and _INTEGER.fullmatch(value) and compare(int(value), int(bound)))
        if self.operator in ("in", "notin"):
            return (value in self.values) == (self.operator == "in")
        return (value is not None) == (self.operator == "exists")


Requirements = tuple[Requirement, ...]


@lru_cache(maxsize=256)
def parse_selector(text: str) -> Requirements | None:
    """None if Kubernetes would refuse it."""
    text = text.strip(" \t\r\n")
    requirements, position = [], 0
    while position < len(text):
        term = _TERM.match(text, position)
        requirement = _requirement(term) if term else None
        if not (term and requirement):
            return None
        requirements.append(requirement)
        position = term.end()
    return tuple(requirements)


def selects(requirements: Requirements, labels: Mapping[str, str]) -> bool:
    return all(each.admits(labels.get(each.key)) for each in requirements)


class LabelSelector:
    """One that a user typed."""

    def __init__(self, text: str) -> None:
        requirements = parse_selector(text)
        if not requirements:
            raise BadRequest(
                f"{text!r} is not a label selector, such as app=web, app!=web, app in (web,db), "
                "app or !app"
            )
        self.text = text
        self.keys = tuple(each.key for each in requirements)
        self._requirements = requirements

    def matches(self, labels: Mapping[str, str]) -> bool:
        return selects(self._requirements, labels)


def _requirement(term: re.Match[str]) -> Requirement | None:
    key, relation = term["key"], term["relation"] or term["set"]
    if not _KEY.fullmatch(key) or (relation and term["absent"]):
        return None
    if not relation:
        return Requirement(key, "!" if term["absent"] else "exists")
    written = term["values"].split(",") if term["set"] else [term["value"]]
    values = frozenset(each.strip(" \t\r\n") for each in written)
    form = _INTEGER if relation in _COMPARISONS else _VALUE
    is_valid = all(map(form.fullmatch, values))
    return Requirement(key, _OPERATORS.get(relation, relation), values) if is_valid else None
