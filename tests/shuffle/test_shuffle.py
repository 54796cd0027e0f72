"""The engine against the reference, on random bytes and settings."""

import heapq
import itertools
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamkit.columns.java_text import text_hashes
from streamkit.columns.records import WHOLE_LINE, KeySplit, cut_lines
from streamkit.columns.strings import Strings, as_bytes
from streamkit.events import Listener
from streamkit.hadoop import classes, counters
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.hadoop.streaming import StreamingJob
from streamkit.local.localize import localized
from streamkit.local.resources import Resources, Settings
from streamkit.local.step import run_step
from streamkit.shuffle.order import KeyFieldOrder
from streamkit.shuffle.partition import assign
from streamkit.shuffle.sort import sort_keys
from tests import reference
from tests.support import parts, write

ATOMS = [
    b"a",
    b"b",
    b"\0",
    b"\1",
    b"\2",
    b"\xff",
    b"\xc3\xa9",
    b"0",
    b"1",
    b"9",
    b"-",
    b".",
    b",",
    b"\t",
    b":",
    b"x" * 23,
]
texts = st.lists(st.sampled_from([*ATOMS, b"7" * 126]), max_size=8).map(b"".join)
specs = st.builds(
    "-k{}{}{}{}".format,
    st.integers(1, 3),
    st.sampled_from(["", "", ".2"]),
    st.sampled_from(["", ",1", ",2", ",3", ",2.2"]),
    st.sampled_from(["", "n", "r", "nr"]),
)


@settings(max_examples=300)
@given(st.lists(texts), st.sampled_from([b"", b"shared prefix " * 3]))
def test_the_sort_is_stable_byte_order(keys, prefix):
    keys = [prefix + key for key in keys]
    order, is_new = sort_keys(Strings.of(keys).spans)
    assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    assert is_new.sum() == len(set(keys))


@pytest.mark.parametrize("seed", range(30))
def test_the_sort_of_keys_whose_places_vary_in_few_bits(seed):
    chance = random.Random(seed)
    alphabets = [b"a", b"a", b"\0", b"01", b"0123456789", b"\0\x80", b"az\xff", bytes(range(256))]
    places = chance.choices(alphabets[: chance.randint(3, 8)], k=chance.randint(1, 60))
    shortest = chance.choice([0, len(places) // 2, len(places)])
    keys = [
        bytes(map(chance.choice, places))[: chance.randint(shortest, len(places))]
        for _ in range(chance.choice([3, 300, 5000]))
    ]
    order, is_new = sort_keys(Strings.of(keys).spans)
    assert order.tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    assert is_new.sum() == len(set(keys))


def test_the_sort_takes_huge_keys_that_differ_only_at_the_end():
    keys = [b"k" * 3_000_000 + end for end in (b"b", b"", b"a", b"\0", b"a")]
    assert sort_keys(Strings.of(keys).spans).order.tolist() == [1, 3, 2, 4, 0]


@settings(max_examples=400)
@given(st.lists(texts, min_size=1), st.lists(specs, min_size=1, max_size=3), st.sampled_from([b"\t", b",", b"."]))
def test_encoded_keys_compare_as_their_specs_do(keys, options, separator):
    parsed = parse_key_options(" ".join(options)).specs
    [batch] = cut_lines(as_bytes(b"\n".join(keys) + b"\n"), WHOLE_LINE)
    encoded = KeyFieldOrder(parsed, separator, lambda *_, **__: None)(batch).spans
    for one, other in itertools.combinations(range(len(keys)), 2):
        a, b = encoded.item(one), encoded.item(other)
        assert (a > b) - (a < b) == reference.compare(keys[one], keys[other], separator, parsed)


@settings(max_examples=200)
@given(st.lists(texts, min_size=1), st.sampled_from([b"\t", b",", b"::", b"xx", b"\1", b"ab"]), st.integers(1, 4))
def test_lines_are_cut_at_the_nth_separator(lines, separator, key_fields):
    batches = cut_lines(as_bytes(b"\n".join(lines) + b"\n"), KeySplit(separator, key_fields), most_lines=7)
    records = [(batch.keys.item(row), batch.values.item(row)) for batch in batches for row in range(batch.size)]
    assert records == [reference.split_key(line, separator, key_fields) for line in lines]


@given(st.lists(texts | st.just(b"\xf0long" * 60_000), min_size=1, max_size=12), st.integers(2, 1000))
@settings(max_examples=40)
def test_the_hash_is_hadoops(keys, reducers):
    expected = [reference.partition_of(key, b"\t", (), reducers) for key in keys]
    assert assign(text_hashes(Strings.of(keys).spans), reducers).tolist() == expected


def run_job(properties, *flags, memory, workers):
    shutil.rmtree("out", ignore_errors=True)
    defined = [f"-D{name}={value}" for name, value in properties.items()]
    job = StreamingJob.from_argv([*defined, "-input", "in", "-output", "out", "-mapper", "cat", *flags])
    with Resources(Settings(memory, workers, workers, ".", 1 << 20)) as resources:
        return run_step("test", localized(job), resources, Listener()).counters


@pytest.mark.parametrize("seed", range(60))
def test_a_job_gives_the_references_parts_whatever_the_budget(seed):
    chance = random.Random(seed)
    separator, key_fields, reducers = chance.choice("\t,"), chance.randint(1, 3), chance.choice([1, 2, 3, 7])
    words = [b"".join(chance.choices(ATOMS, k=chance.randint(0, 6))) for _ in range(chance.choice([2, 50, 2000]))]
    ends = chance.choice([[b"\n"], [b"\n", b"\r\n", b"\r"]])
    data = b"".join(
        separator.encode().join(chance.choices(words, k=chance.randint(1, 4))) + chance.choice(ends)
        for _ in range(chance.choice([10, 1500, 6000]))
    )[: chance.choice([None, -1])]
    split_size = len(data) // chance.choice([1, 2, 9]) + 1
    sort = chance.choice(["", "", "-r", "-k1,1 -k2,2nr", "-k2n", "-k1.2,2r -k1,1n"])
    partition = chance.choice(["", "-k1,1", "-k2 -k1.2,1.3"])
    properties = {
        "fs.local.block.size": split_size,
        "mapreduce.job.reduces": reducers,
        "stream.map.output.field.separator": separator,
        "mapreduce.map.output.key.field.separator": separator,
        "stream.num.map.output.key.fields": key_fields,
        "stream.reduce.input.field.separator": "=",
        "stream.reduce.output.field.separator": "=",
        "mapreduce.job.output.key.comparator.class": classes.KEY_FIELD_COMPARATOR,
        "mapreduce.partition.keycomparator.options": sort,
        "mapreduce.partition.keypartitioner.options": partition,
        "mapred.partitioner.class": classes.KEY_FIELD_PARTITIONER if partition else "",
    }
    flags = chance.choice([[], ["-reducer", "cat"], ["-combiner", "cat"], ["-reducer", "cat", "-combiner", "cat"]])
    write({"in": data})
    parsed = [parse_key_options(options).specs for options in (sort, partition)]
    expected = reference.run(data, split_size, separator.encode(), key_fields, reducers, *parsed)

    for memory, workers in ((1 << 28, 2), (chance.choice([20_000, 100_000]), chance.randint(1, 3))):
        seen = run_job(properties, *flags, memory=memory, workers=workers)
        assert parts() == [b"".join(b"%s\t%s\n" % record for record in part) for part in expected]
        groups = sum(len(list(itertools.groupby(key for key, _ in part))) for part in expected)
        assert seen[counters.REDUCE_INPUT_GROUPS] == groups
        assert (seen[counters.SPILLED_RECORDS] > 0) == (len(data) > memory) or len(data) < memory


@pytest.mark.parametrize("memory", [30_000, 1 << 28])
def test_unsorted_combiner_output_is_merged_as_a_heap_would(memory):
    chance = random.Random(1)
    maps = [[b"%03d\t%d\n" % (chance.randrange(1000), 1000 + line) for line in range(2000)] for _ in range(3)]
    write({f"in/{number}": b"".join(lines) for number, lines in enumerate(maps)})
    run_job({}, "-combiner", "sort -k2", memory=memory, workers=2)
    assert Path("out/part-00000").read_bytes() == b"".join(heapq.merge(*reversed(maps), key=lambda line: line[:3]))
