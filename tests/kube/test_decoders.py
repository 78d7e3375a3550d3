"""However the bytes are split they give the same records; damaged ones give a clean error."""

from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from resolver.graph.kinds import POD
from resolver.graph.records import MIRROR_ANNOTATION, Record, Reference
from resolver.kube.errors import ApiError, Undecodable
from resolver.kube.json_wire import JsonListDecoder, JsonWatchDecoder
from resolver.kube.protobuf import ProtobufListDecoder, ProtobufWatchDecoder
from tests.support import wire

LISTS = pytest.mark.parametrize(
    ("decoder", "encode"),
    [(ProtobufListDecoder, wire.protobuf_list), (JsonListDecoder, wire.json_list)],
)
WATCHES = pytest.mark.parametrize(
    ("decoder", "encode"),
    [(ProtobufWatchDecoder, wire.protobuf_event), (JsonWatchDecoder, wire.json_event)],
)

texts = st.text(min_size=1, max_size=8) | st.sampled_from([MIRROR_ANNOTATION, "x" * 200])
owners = st.fixed_dictionaries(
    dict.fromkeys(("apiVersion", "kind", "name", "uid"), texts),
    optional={"controller": st.booleans()},
)
metadata = st.fixed_dictionaries(
    dict.fromkeys(("name", "namespace", "uid", "resourceVersion"), texts),
    optional={
        "deletionTimestamp": st.just("2030-01-01T00:00:00Z"),
        "labels": st.dictionaries(texts, texts, max_size=2),
        "annotations": st.dictionaries(texts, texts, max_size=2),
        "ownerReferences": st.lists(owners, max_size=2),
    },
)
pods = st.lists(st.fixed_dictionaries({"metadata": metadata}), max_size=4)
places = st.lists(st.floats(0, 1), max_size=12)
damage = st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3)), min_size=1, max_size=3)


def record_of(pod):
    meta = pod["metadata"]
    references = tuple(
        Reference.of(o["apiVersion"], o["kind"], o["name"], o["uid"], o.get("controller", False))
        for o in meta.get("ownerReferences", ())
    )
    identity = (POD.kind, meta["namespace"], meta["name"], meta["uid"])
    mirror_uid = meta.get("annotations", {}).get(MIRROR_ANNOTATION)
    return Record(*identity, references, "deletionTimestamp" in meta, mirror_uid)


def split(data, fractions):
    cuts = sorted({0, len(data), *(int(each * len(data)) for each in fractions)})
    return [data[start:end] for start, end in pairwise(cuts)]


def damaged(data, changes):
    for fraction, replacement in changes:
        place = int(fraction * len(data))
        data = data[:place] + replacement + data[place + 1 :]
    return data


def read_list(decoder, pieces):
    decoding = decoder(POD.kind)
    records = [record for piece in pieces for record in decoding.feed(piece)]
    end = decoding.finish()
    return records + end.records, end.resource_version, end.continue_token


def read_watch(decoder, pieces):
    decoding = decoder(POD.kind)
    return [*(event for piece in pieces for event in decoding.feed(piece)), *decoding.finish()]


@LISTS
@given(pods, places)
def test_any_split_of_a_list_gives_the_same_records(decoder, encode, objects, fractions):
    pieces = split(encode(objects, "42", "next"), fractions)

    assert read_list(decoder, pieces) == (list(map(record_of, objects)), "42", "next")


@WATCHES
@given(pods, places)
def test_any_split_of_a_watch_gives_the_same_events(decoder, encode, objects, fractions):
    pieces = split(b"".join(encode("ADDED", each) for each in objects), fractions)

    assert [(event.record, event.resource_version) for event in read_watch(decoder, pieces)] == [
        (record_of(each), each["metadata"]["resourceVersion"]) for each in objects
    ]


@LISTS
def test_a_list_cut_anywhere_is_never_taken_for_a_shorter_one(decoder, encode):
    objects = [{"metadata": {"name": name, "uid": name}} for name in "abc"]
    body = encode(objects)
    trailer = 4 if decoder is ProtobufListDecoder else 0

    for length in range(len(body) - trailer):
        with pytest.raises(Undecodable):
            read_list(decoder, [body[:length]])
    assert len(read_list(decoder, [bytes([byte]) for byte in body])[0]) == 3


@WATCHES
def test_a_watch_cut_in_an_event_is_an_error(decoder, encode):
    event = encode("ADDED", {"metadata": {"name": "a"}})

    for length in range(1, len(event) - 1):
        with pytest.raises(Undecodable):
            read_watch(decoder, [event + event[:length]])


@LISTS
@given(pods, damage, places)
def test_a_damaged_list_gives_records_or_a_clean_error(decoder, encode, objects, changes, cuts):
    with suppress(Undecodable):
        records, _, _ = read_list(decoder, split(damaged(encode(objects), changes), cuts))
        assert all(isinstance(each.name, str) and isinstance(each.uid, str) for each in records)


@WATCHES
@given(pods, damage, places)
def test_a_damaged_watch_gives_events_or_a_clean_error(decoder, encode, objects, changes, cuts):
    body = damaged(b"".join(encode("DELETED", each) for each in objects), changes)

    with suppress(ApiError):
        assert {event.type for event in read_watch(decoder, split(body, cuts))} <= {"DELETED"}


def test_a_reference_that_is_not_utf8_does_not_spoil_the_list():
    owner = {"apiVersion": "v1", "kind": "Pod", "name": b"\xff", "uid": "u"}
    body = wire.protobuf_list([{"metadata": {"name": "a", "ownerReferences": [owner]}}])

    (record,), _, _ = read_list(ProtobufListDecoder, [body])

    assert record.owners[0].name == "\ufffd"
