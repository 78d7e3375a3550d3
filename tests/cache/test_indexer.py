from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from resolver.cache.families import family_key
from resolver.cache.indexer import Indexer, IndexerBuilder
from resolver.cache.indexes import by_mirror_uid
from resolver.cache.store import Store
from resolver.graph.kinds import POD
from resolver.graph.records import Record, Reference


def pod(name, generation=0, owners=""):
    references = tuple(Reference.of("apps/v1", "ReplicaSet", o, o, False) for o in owners)
    uid = f"{name}{generation}"
    return Record(
        POD.kind, "ns", name, uid, references, mirror_uid=f"mirror-{uid}" if generation else None
    )


pods = st.builds(pod, st.sampled_from("abc"), st.integers(0, 1), st.text("xy", max_size=2))


@given(st.lists(st.tuples(st.booleans(), pods)))
def test_the_indexes_always_agree_with_the_events(events):
    store, indexer, expected = Store(), Indexer(POD.kind, ""), {}
    for is_delete, record in events:
        indexer.families("ns"), indexer.names("ns")
        if not is_delete:
            store.put(indexer, record)
            expected[record.name] = record
        else:
            store.remove(indexer, record)
            expected = {name: each for name, each in expected.items() if each.uid != record.uid}

    assert set(indexer.records()) == set(expected.values())
    assert (indexer.size, indexer.names("ns")) == (len(expected), sorted(expected))
    counted = {key: family.pods for key, family in indexer.families("ns").items()}
    assert counted == Counter(map(family_key, expected.values()))
    for _, record in events:
        present = next((each for each in expected.values() if each.uid == record.uid), None)
        assert indexer.by_uid(record.uid) == present
        assert indexer.by_index(by_mirror_uid, f"mirror-{record.uid}") == (
            (present,) if present and present.mirror_uid else ()
        )
    assert set(indexer.owner_uids()) == {o.uid for each in expected.values() for o in each.owners}
    for uid in "xy":
        assert set(indexer.referring_to(uid)) == {
            each for each in expected.values() if uid in [owner.uid for owner in each.owners]
        }


def test_siblings_share_their_references_and_a_relist_its_unchanged_records():
    first = IndexerBuilder(POD.kind, "")
    first.add([pod("a", owners="x"), pod("b", owners="x")])
    second = IndexerBuilder(POD.kind, "", first.indexer)
    second.add([pod("a", owners="x")])

    assert first.indexer.get("ns", "a").owners is first.indexer.get("ns", "b").owners
    assert second.indexer.get("ns", "a") is first.indexer.get("ns", "a")


async def test_a_relist_is_announced_as_events_after_it_is_swapped_in_whole():
    store, before, after = Store(), IndexerBuilder(POD.kind, ""), IndexerBuilder(POD.kind, "")
    before.add([pod("kept"), pod("gone"), pod("adopted")])
    await store.swap(before.indexer)
    after.add([before.indexer.get("ns", "kept"), pod("adopted", owners="x"), pod("new")])
    seen = []
    store.subscribe(lambda old, new: seen.append((old, new, store.indexer(POD.kind, "ns"))))

    await store.swap(after.indexer)

    assert seen == [
        (pod("gone"), None, after.indexer),
        (pod("adopted"), pod("adopted", owners="x"), after.indexer),
        (None, pod("new"), after.indexer),
    ]
    assert store.indexer(POD.kind, "ns") is after.indexer
