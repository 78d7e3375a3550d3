"""Label selectors as kubectl's -l takes them, for objects that no API server can select."""

import re
from collections.abc import Mapping

from msgspec import Struct

from resolver.model.errors import BadRequest

_VALUE = r"[-\w.]*"
_TERM = re.compile(
    rf"""\s*(?:
        !\s*(?P<absent>[-\w./]+)
      | (?P<key>[-\w./]+)(?:
            \s*(?P<sign>==?|!=)\s*(?P<value>{_VALUE})
          | \s*(?P<order>[<>])\s*(?P<number>\d{{1,18}})
          | \s+(?P<word>in|notin)\s*\((?P<values>[-\w.,\s]*)\)
        )?
    )\s*""",
    re.ASCII | re.VERBOSE,
)
_COMMA_OUTSIDE_PARENTHESES = re.compile(r",(?![^(]*\))")


class Term(Struct, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def holds(self, value: str | None) -> bool:
        match self.operator:
            case "exists":
                return value is not None
            case "!":
                return value is None
            case "=" | "==" | "in":
                return value in self.values
            case "!=" | "notin":
                return value not in self.values
        if not (value and value.isdecimal()):
            return False
        bound = int(self.values[0])
        return int(value) < bound if self.operator == "<" else int(value) > bound


class LabelSelector:
    def __init__(self, text: str) -> None:
        """Raises BadRequest."""
        self.text = text
        self._terms = [_term(each) for each in _COMMA_OUTSIDE_PARENTHESES.split(text)]
        self.keys = tuple(each.key for each in self._terms)

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(each.holds(labels.get(each.key)) for each in self._terms)


def _term(text: str) -> Term:
    found = _TERM.fullmatch(text)
    if not found:
        raise BadRequest(
            f"{text!r} is not a term of a label selector, such as app=web, app!=web, "
            "app in (web,db), app or !app"
        )
    if found["absent"]:
        return Term(found["absent"], "!")
    operator = found["sign"] or found["order"] or found["word"] or "exists"
    values = found["value"] or found["number"] or found["values"] or ""
    return Term(found["key"], operator, tuple(each.strip() for each in values.split(",")))
