import contextlib
import gzip
import io
import json
import tarfile
import tracemalloc

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from resolver.snapshot import EmptyList, InputError, InputTooLarge, read_bytes, read_path
from resolver.snapshot.errors import MAX_BYTES, MAX_DEPTH, MIB


def pod(name, **fields):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, **fields}


def listed(items, kind="List", api_version="v1"):
    return {"apiVersion": api_version, "items": items, "kind": kind, "metadata": {}}


def read(data, **options):
    return list(read_bytes(data.encode() if isinstance(data, str) else data, "dump", **options))


def bodies(data):
    return [manifest.body for manifest in read(data)]


def log(text):
    title = "logs for container app of pod shop/a ====\n"
    return f"==== START {title}{text}==== END {title}"


PODS = [pod("a", note="naïve ☸ 🚢"), pod("b")]
POD_YAML = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
LOG = log(json.dumps(pod("logged")) + "\n---\n==== END logs for another\nno newline")

FORMS = {
    "json list": lambda pods: json.dumps(listed(pods), indent=4, ensure_ascii=False),
    "yaml list": lambda pods: yaml.safe_dump(listed(pods)),
    "nested lists": lambda pods: json.dumps(listed([listed([each]) for each in pods])),
    "typed list": lambda pods: json.dumps(
        listed([each | {"kind": "", "apiVersion": None} for each in pods], "PodList")
    ),
    "json array": json.dumps,
    "yaml sequence": yaml.safe_dump,
    "yaml flow style": lambda pods: yaml.safe_dump(listed(pods), default_flow_style=True),
    "yaml documents": lambda pods: "---\n# none\n---\n" + yaml.safe_dump_all(pods) + "---\n",
    "json lines": lambda pods: "".join(json.dumps(each) + "\n\n" for each in pods),
    "jq": lambda pods: "\n".join(json.dumps(each, indent=2) for each in pods),
    "json run together": lambda pods: "".join(map(json.dumps, pods)),
    "cluster-info json": lambda pods: "".join(f"{json.dumps(each)}\n{LOG}" for each in pods),
    "cluster-info yaml": lambda pods: "---\n".join(yaml.safe_dump(each) + LOG for each in pods),
}
ENCODINGS = {
    "utf-8": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    **{
        f"{codec} {mark!a}": lambda text, codec=codec, mark=mark: (mark + text).encode(codec)
        for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for mark in ("", "\ufeff")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_objects_in_every_encoding(form):
    for name, encode in ENCODINGS.items():
        assert bodies(encode(FORMS[form](PODS))) == PODS, name


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(-1e9, 1e9).map(lambda number: round(number, 6))
    | st.text()
    | st.sampled_from(["yes", "y", "~", "1e3", "007", "<<", "=", "2026-01-01", "1:30", "---"]),
    lambda values: st.lists(values) | st.dictionaries(st.text() | st.just("<<"), values),
    max_leaves=8,
)


@given(VALUES, st.sampled_from(list(FORMS)), st.sampled_from(list(ENCODINGS)))
def test_any_object_reads_back_as_it_was_written(spec, form, encoding):
    pods = [pod("a", spec=spec), pod("b")]
    assert bodies(ENCODINGS[encoding](FORMS[form](pods))) == pods


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS)), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=3))
def test_damage_gives_objects_or_an_input_error(form, at, length, junk):
    data = FORMS[form](PODS).encode()
    at %= len(data)
    with contextlib.suppress(InputError):
        for entry in read(data[:at] + junk + data[at + length :]):
            assert isinstance(entry, EmptyList) or isinstance(entry.body["metadata"], dict)


@pytest.mark.parametrize("form", ["json list", "yaml list"])
def test_a_list_cut_anywhere_in_its_items_is_refused(form):
    text = FORMS[form](PODS)
    for end in range(text.rindex("List")):
        with pytest.raises(InputError):
            read(text[:end])


def test_json_documents_may_be_joined_as_yaml():
    assert bodies(f"{json.dumps(pod('a'))}\n---\n{json.dumps(pod('b'))}") == [pod("a"), pod("b")]


def test_places_count_documents_and_items():
    assert [each.place for each in read(POD_YAML)] == ["dump"]
    assert [each.place for each in read(yaml.safe_dump_all([pod("a"), listed(PODS)]))] == [
        "dump, document 1",
        "dump, document 2, item 1",
        "dump, document 2, item 2",
    ]


@pytest.mark.parametrize("items", [[], None])
@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_only_a_typed_empty_list_proves_that_a_kind_is_covered(items, dump):
    typed = listed(items, "ReplicaSetList", "apps/v1")
    assert read(dump(typed)) == [EmptyList("apps/v1", "ReplicaSet")]
    assert read(dump(listed(items))) == []


@pytest.mark.parametrize("dump", [json.dumps, yaml.safe_dump])
def test_a_custom_resource_is_no_list_for_its_name_or_its_fields(dump):
    resource = pod("a", kind="AllowList", items=[{"cidr": "10.0.0.0/8"}])
    assert bodies(dump(resource)) == [resource]


def test_yaml_scalars_are_json_types():
    spec = "{1: 2026-01-01T00:00:00Z, on: =, ~: .inf, a: 0644, b: 1.5, c: yes, d: !!str 1, e: }"
    assert bodies(f"{POD_YAML}spec: {spec}")[0]["spec"] == {
        "1": "2026-01-01T00:00:00Z",
        "on": "=",
        "~": ".inf",
        "a": 420,
        "b": 1.5,
        "c": True,
        "d": "1",
        "e": None,
    }


def test_aliases_and_merge_keys():
    text = POD_YAML + "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}\nd: *a\n"
    assert bodies(text) == [yaml.safe_load(text)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "dump: it is empty"),
        ("---\n# nothing\n", "dump: it is empty"),
        ('{\n  "kind": "Pod",\n  "a" 1}', "dump, line 3, column 7: invalid JSON: expected ':'"),
        ('{\n  "kind": "Po', "dump, line 2, column 14: the JSON is cut short"),
        (b'{"kind": "\xff"}', "UTF-8"),
        ('{"kind": 1e999}', "dump: invalid JSON"),
        (POD_YAML + "data: 'hunter2", "dump, line 4, column 15: invalid YAML"),
        (POD_YAML + log("x\n") + "a: b: hunter2", "dump, line 7, column 5: invalid YAML"),
        (POD_YAML + log("x\n")[:-20], "dump, line 4, column 1: this container log never ends"),
        (POD_YAML + POD_YAML, "dump, line 4, column 1: a repeated key; is a `---` line missing?"),
        (POD_YAML + "a: &a [*a]", "dump, line 4, column 8: an alias with no finished anchor"),
        (POD_YAML + "[a]: b", "a key must be a string"),
        (POD_YAML + "a: {<<: 1}", "only mappings can be merged"),
        (POD_YAML + "---\nhunter2", "dump, document 2: not a Kubernetes object"),
        (json.dumps(listed([pod("a"), {"kind": "Pod"}])), "dump, item 2: not a Kubernetes object"),
        (json.dumps(listed(7)), "`items` is not a list"),
        (json.dumps(pod("a", metadata=[])), "it needs a mapping `metadata`"),
        (json.dumps(pod("a", kind="Status")), "a status reply"),
        ("NAME   READY   STATUS\nweb    1/1     Running\n", "kubectl's table output"),
        ("Name:         web\nNamespace:    shop\n", "kubectl describe"),
        ("pod/web\npod/db\n", "kubectl get -o name"),
        (b"\x89PNG\r\n", "not YAML or JSON text"),
        (POD_YAML.encode("utf-16")[:-1], "not valid UTF-16-LE"),
        (gzip.compress(POD_YAML.encode(), mtime=0)[:-9], "the gzip data is cut short"),
        (b"\x1f\x8b" + b"x" * 40, "the gzip data is corrupt"),
        (tarfile.TarInfo("pods.json").tobuf(), "this is an archive"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_bad_input_names_the_place_and_the_cause_but_no_value(data, message):
    with pytest.raises(InputError) as caught:
        read(data)
    assert message in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert not isinstance(caught.value, InputTooLarge)


@pytest.mark.parametrize("prefix", [POD_YAML + "spec: ", json.dumps(pod("a"))[:-1] + ', "spec": '])
def test_the_depth_limit(prefix):
    def nested(levels):
        return prefix + "[" * levels + "]" * levels + ("}" if prefix[0] == "{" else "")

    assert len(read(nested(MAX_DEPTH - 1))) == 1
    for levels in (MAX_DEPTH, 900, 500_000):
        with pytest.raises(InputTooLarge, match=f"limit of {MAX_DEPTH} levels"):
            read(nested(levels))


@pytest.mark.parametrize(
    ("level", "count", "message"),
    [
        ("[*, *, *, *, *, *, *, *, *]", 30, "aliases expand"),
        ("{<<: [*, *, *, *, *, *, *, *, *]}", 30, "aliases expand"),
        ("[" * 100 + "*" + "]" * 100, 50, "nested deeper"),
    ],
    ids=["sequences", "merges", "depth"],
)
def test_alias_bombs(level, count, message):
    lines = [f"a{n + 1}: &a{n + 1} {level.replace('*', f'*a{n}')}\n" for n in range(count)]
    with pytest.raises(InputTooLarge, match=message):
        read(POD_YAML + "a0: &a0 {x: y}\n" + "".join(lines))


def test_size_limits(tmp_path):
    padded = (POD_YAML + " " * 1000).encode()
    assert len(read(padded, max_bytes=len(padded))) == 1
    for data in (padded, gzip.compress(padded)):
        with pytest.raises(InputTooLarge, match="limit of 1,000 bytes"):
            read(data, max_bytes=1000)
    with pytest.raises(InputTooLarge, match="500 to 1"):
        read(gzip.compress(b" " * MIB) * 1024)
    with (tmp_path / "sparse.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputTooLarge, match="2,048 MiB"):
        list(read_path(file.name))


def test_a_large_file_is_never_in_memory_whole(tmp_path):
    file = tmp_path / "pods.json"
    file.write_text(json.dumps(listed([pod("a", note="x" * 10_000)] * 2000)))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_path(str(file))) == 2000
        assert tracemalloc.get_traced_memory()[1] < file.stat().st_size / 10
    finally:
        tracemalloc.stop()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return str(folder)


def test_a_folder_is_read_in_order_without_what_is_no_object(tmp_path):
    files = {
        "shop/pods.json": json.dumps(listed([{"metadata": {"name": "b"}}], "PodList")),
        "shop/b/logs.txt": json.dumps(pod("logged")),
        "bank/pods.YAML.gz": gzip.compress(f"replicas: 3\n---\n{POD_YAML}".encode()),
        "errors.json": '["timed out"]',
        "empty.yaml": "",
        "table.yaml": "NAME   READY\n",
        "..data/pods.yaml": POD_YAML,
        "._pods.json": b"\0\5\x16\7",
    }
    assert [each.body for each in read_path(write(tmp_path, files))] == [pod("a"), pod("b")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"items": [', "pods.yaml, line 1, column 12: the JSON is cut short"),
        ("apiVersion: v1\nitems:\n- kind: Pod\n", "pods.yaml: a list that ends before"),
        (json.dumps(listed([{}])), "pods.yaml, item 1: not a Kubernetes object"),
        ("replicas: 3", "no Kubernetes objects in any"),
    ],
)
def test_a_folder_does_not_hide_damage(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        list(read_path(write(tmp_path, {"pods.yaml": content})))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(POD_YAML.encode("utf-16"))))
    assert [(each.place, each.body) for each in read_path("-")] == [("standard input", pod("a"))]


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.json: No such file"):
        list(read_path(str(tmp_path / "nothing.json")))
