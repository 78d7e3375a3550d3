from hypothesis import given
from hypothesis import strategies as st

from resolver.cache.store import Store
from resolver.cache.table import Table, TableBuilder
from resolver.graph.kinds import POD
from resolver.graph.records import Record, Reference


def pod(name, generation=0, owners=""):
    references = tuple(Reference.of("apps/v1", "ReplicaSet", o, o, False) for o in owners)
    uid = f"{name}{generation}"
    return Record(POD.kind, "ns", name, uid, references, mirror_uid=f"mirror-{uid}")


pods = st.builds(pod, st.sampled_from("abc"), st.integers(0, 1), st.text("xy", max_size=2))


@given(st.lists(st.tuples(st.booleans(), pods)))
def test_the_indexes_always_agree_with_the_events(events):
    store, table, expected = Store(), Table(POD.kind, ""), {}
    for is_delete, record in events:
        if not is_delete:
            store.put(table, record)
            expected[record.name] = record
        else:
            store.remove(table, record)
            expected = {name: each for name, each in expected.items() if each.uid != record.uid}

    assert set(table.records()) == set(expected.values())
    assert table.size == len(expected)
    for _, record in events:
        present = next((each for each in expected.values() if each.uid == record.uid), None)
        assert table.by_uid(record.uid) == table.by_mirror_uid(record.mirror_uid) == present
    assert set(table.owner_uids()) == {o.uid for each in expected.values() for o in each.owners}
    for uid in "xy":
        assert set(table.referring_to(uid)) == {
            each for each in expected.values() if uid in [owner.uid for owner in each.owners]
        }


def test_siblings_share_their_references_and_a_relist_its_unchanged_records():
    first = TableBuilder(POD.kind, "")
    first.add([pod("a", owners="x"), pod("b", owners="x")])
    second = TableBuilder(POD.kind, "", first.table)
    second.add([pod("a", owners="x")])

    assert first.table.get("ns", "a").owners is first.table.get("ns", "b").owners
    assert second.table.get("ns", "a") is first.table.get("ns", "a")


async def test_a_relist_is_announced_as_events_before_it_is_swapped_in_whole():
    store, before, after = Store(), TableBuilder(POD.kind, ""), TableBuilder(POD.kind, "")
    before.add([pod("kept"), pod("gone"), pod("adopted")])
    await store.swap(before.table)
    after.add([before.table.get("ns", "kept"), pod("adopted", owners="x"), pod("new")])
    seen = []
    store.observers.append(lambda old, new: seen.append((old, new, store.table(POD.kind, "ns"))))

    await store.swap(after.table)

    assert seen == [
        (pod("gone"), None, before.table),
        (pod("adopted"), pod("adopted", owners="x"), before.table),
        (None, pod("new"), before.table),
    ]
    assert store.table(POD.kind, "ns") is after.table
