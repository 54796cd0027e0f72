"""Adding up by hashing, against a dictionary."""

import itertools
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamkit.columns.records import Batch
from streamkit.columns.strings import Strings
from streamkit.engine.builtin.presum import presummed

keys = st.lists(st.sampled_from([b"a", b"\0", b"\xff", b"\t", b"x" * 13, b"\xff" * 127]), max_size=4).map(b"".join)
values = st.one_of(st.integers(0, 9), st.integers(-(10**12), 10**12))


def records_after(batches, room, *are_summed):
    def batch_of(records):
        columns = zip(*((key, b"%d" % value) for key, value in records), strict=True)
        return Batch.of(*(Strings.of(column).spans for column in columns))

    condensed = presummed(map(batch_of, batches), room, *are_summed)
    return [(each.keys.item(row), int(each.values.item(row))) for each in condensed for row in range(each.size)]


def sums(records):
    totals = Counter()
    for key, value in records:
        totals[key] += value
    return dict(totals)


@settings(max_examples=150)
@given(st.lists(st.lists(st.tuples(keys, values), min_size=1, max_size=40), max_size=4), st.sampled_from([1, 1 << 16]))
def test_sums_stay_the_same_and_other_records_keep_their_order(batches, room):
    before = list(itertools.chain(*batches))
    after = records_after(batches, room, lambda keys: keys.lengths % 2 == 0)
    assert sums(after) == sums(before)
    assert [record for record in after if len(record[0]) % 2] == [record for record in before if len(record[0]) % 2]


@pytest.mark.parametrize("prefix", [b"", b"p" * 20, b"p" * 50, b"p" * 200])
def test_each_key_comes_out_once_if_there_is_room(prefix):
    chance = random.Random(0)
    batches = [[(prefix + b"%d" % chance.randrange(5000), 1) for _ in range(10_000)] for _ in range(3)]
    assert sorted(records_after(batches, 8 << 20)) == sorted(sums(itertools.chain(*batches)).items())


def test_keys_that_collide_lose_nothing():
    # These differ only in the top bytes of their words, which gives at most 256 hashes.
    crowded = [(b"1234567%c1234567%c" % pair, 1) for pair in itertools.product(range(128), repeat=2)]
    assert sums(records_after([crowded, crowded], 8 << 20)) == {key: 2 for key, _ in crowded}
