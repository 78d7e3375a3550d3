"""Split a file's text into JSON documents, whose syntax is checked but which are not decoded."""

import re
from collections.abc import Iterator

import msgspec

from resolver.snapshot.encoding import Buffer
from resolver.snapshot.errors import InputError, NotKubernetes, TooDeep
from resolver.snapshot.section import Section, sections
from resolver.snapshot.yaml_to_json import yaml_documents

_FOR_PEOPLE = {
    "kubectl's table output": re.compile(rb"\s*(NAMESPACE|NAME|LAST SEEN)([ \t]+[A-Z]|\r?\n)"),
    "the output of kubectl describe": re.compile(rb"\s*Name: {2,}\S"),
    "the output of kubectl get -o name": re.compile(rb"\s*[a-z0-9.]+/[a-z0-9.-]+\r?\n"),
}
_BRACKET = re.compile(rb"\s*[\[{]")
_UNQUOTED_KEY = re.compile(rb"[\s\[]*\{\s*[A-Za-z]")
_JSON_FAULT = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")

_values = msgspec.json.Decoder(msgspec.Raw)


def documents(text: Buffer, name: str) -> Iterator[msgspec.Raw]:
    for section in sections(text, name):
        for form, pattern in _FOR_PEOPLE.items():
            if pattern.match(section.view()):
                raise NotKubernetes(name, f"this is {form}; use kubectl get -o json or -o yaml")
        yield from _json_documents(section) if _is_json(section) else yaml_documents(section)


def _is_json(section: Section) -> bool:
    """YAML can open with a bracket too: in flow style, or as JSON documents between `---`."""
    return (
        _BRACKET.match(section.view()) is not None
        and _UNQUOTED_KEY.match(section.view()) is None
        and section.text.find(b"\n---", section.start, section.end) < 0
    )


def _json_documents(section: Section) -> list[msgspec.Raw]:
    try:
        # Despite its name this takes any run of values, so jq's indented output too.
        return _values.decode_lines(section.view())
    except RecursionError:
        raise TooDeep(section.name) from None
    except msgspec.DecodeError as error:
        if fault := _JSON_FAULT.fullmatch(str(error)):
            place = section.place_of_byte(int(fault[2]))
            raise InputError(place, f"invalid JSON: {fault[1]}") from None
        place = section.place_of_byte(section.end - section.start)
        raise InputError(place, "the JSON is cut short") from None
