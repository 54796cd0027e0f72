"""A step with `per_key` must give what it gives without, from several reducer processes."""

import itertools
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamkit as api
from streamkit.columns.records import WHOLE_LINE, cut_lines
from streamkit.engine.portions import cut_between_groups
from streamkit.hadoop import classes
from streamkit.hadoop import counters as names
from streamkit.hadoop.conf import Conf
from streamkit.local import reduce_phase
from streamkit.shuffle.runs import Pieces, Store
from tests.support import parts, shell, streamkit, write

# It prints each key's values in the order in which they came, so any change in the shuffle shows.
LIST = """awk -F '\\t' 'NR == 1 || $1 != key { printf "%s%s\\t", (NR > 1 ? "\\n" : ""), $1; groups++ }
    { key = $1; printf "%s,", $2 }
    END { if (NR) print ""; print "reporter:counter:seen,groups," groups + 0 > "/dev/stderr" }'
"""
LIBRARY = """python3 -c '
from streamkit.task import run_reducer
run_reducer(lambda groups: ((key, "|".join(value[:12] for value in values)) for key, values in groups))'
"""
COPY = "exec cat\n"


def records(key_of=lambda chance: chance.randrange(500), count=12_000):
    chance = random.Random(1)
    return "".join(f"k{key_of(chance)}\t{chance.randrange(40)}\t{n:070}\n" for n in range(count))


def lay_out(toml, reducer, per_key):
    """Each start of the reducer adds its partition's number to the file `starts`."""
    noted = f"echo $mapreduce_task_partition >> {Path('starts').absolute()}\n{reducer}"
    write({"job/job.toml": f'reducer = "r.sh"\n{per_key}\n{toml}', "job/r.sh": noted, "starts": ""})


def starts():
    return Path("starts").read_text().split()


def run(toml, reducer, per_key, **properties):
    """Return the parts, and the counters that describe the data."""
    lay_out(toml, reducer, per_key)
    settings = {"streamkit.workers": 4, "fs.local.block.size": 400_000} | properties
    counters = api.run("job", "in", "out", overwrite=True, properties=settings).steps[-1].counters
    files = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    return files, [(key, n) for key, n in counters.items() if key[0] != names.JOB and key != names.SPILLED_RECORDS]


def assert_same_from_more_processes(toml, reducer=LIST, **properties):
    whole, partitions = run(toml, reducer, "per_key = false", **properties), starts()
    assert run(toml, reducer, "per_key = true", **properties) == whole
    assert len(starts()) > len(partitions)
    assert set(starts()) == set(partitions)


@pytest.mark.parametrize(
    ("toml", "reducer"),
    [
        ("split = true", LIST),
        ('partition = "-k1,1"\nsort = "-k1,1 -k2,2nr"', LIBRARY),
        ('partition = "-k1,2"\nsort = "-k1,2 -k3"', LIBRARY),
        ('partition = "-k1.1,1.3"\nsort = "-k1,1"', LIBRARY),
        ('sort = "-k1,1r -k2,2n"', LIBRARY),
        ('sort = "-k2,2n -k1,1"', LIBRARY),
        ('conf = { "stream.map.output" = "keyonlytext", "stream.reduce.input" = "keyonlytext" }', LIBRARY),
        ('split = true\ncombiner = "cat -"', LIST),
        ('split = true\ncombiner = "sort -r"', LIST),
        ('compress = "gzip"', LIST),
        ('output_format = "sequence"', LIST),
        ("rounds = 2", COPY),
    ],
    ids=lambda text: text[:40],
)
def test_one_partition(toml, reducer):
    write({"in": records()})
    assert_same_from_more_processes(toml, reducer)


@pytest.mark.parametrize("toml", ["reducers = 2", "reducers = 2\ntotal_order = true"])
def test_several_partitions(toml):
    write({"in": records(count=30_000)})
    assert_same_from_more_processes(toml)


def test_the_sampling_for_a_total_order_is_not_cut():
    write({f"in/{n}": "".join(f"k{n}{key:0300}\t1\n" for key in range(2000)) for n in range(3)})
    assert_same_from_more_processes("reducers = 2\ntotal_order = true")


def test_a_hot_key_among_empty_partitions():
    write({"in": records(lambda chance: chance.choice(["a", "h", "h", "h", "h", "h", "o", "v", "b"]))})
    assert_same_from_more_processes("reducers = 7")
    assert parts().count(b"") == 5


def test_a_tiny_memory():
    write({"in": records(count=100_000)})
    assert_same_from_more_processes("split = true", COPY, **{"streamkit.memory": "16M"})


def test_side_files_and_resume():
    toml = '[[step]]\nname = "a"\nmapper = "sed -n 1p"\n[[step]]\ninputs = ["$input"]\nside.s = "a"\nreducer = "r.sh"\n'
    reducer = f'test -e {Path("go").absolute()} && sed "s/^/$(cut -f1 s/part-00000) /"'
    write({"in": records(), "job/job.toml": toml + "per_key = true", "job/r.sh": reducer})
    streamkit("run", "job", "in", "-o", "out", "--workers", 4, code=1)
    write({"go": ""})
    assert (
        "kept from the last"
        in streamkit("run", "job", "in", "-o", "out", "--workers", 4, "--resume", "--report", "p.html").stderr
    )
    assert "Portions" in Path("p.html").read_text()
    assert parts() == [streamkit("run", "job", "in", "-D", "streamkit.per.key=false").stdout]


def test_a_portion_that_fails_once_leaves_no_trace():
    write({"in": records()})
    whole = run("", LIST, "")
    assert run("", f"{LIST}! mkdir {Path('failed').absolute()}", "per_key = true") == whole
    assert Path("failed").exists()


def test_a_portion_that_always_fails_is_named_and_replayed():
    write({"in": records()})
    lay_out(
        "",
        """awk '$1 == "k250" { bad = 1 } END { if (bad) print "bad key" > "/dev/stderr"; exit bad }'""",
        "per_key = true",
    )
    log = streamkit("run", "job", "in", "-o", "out", "--workers", 4, code=1).stderr
    assert "(4 attempts)" in log
    assert "input   partition 0" in log
    assert not Path("out").exists()
    replay = re.findall(r"replay +(.*)", log)[-1]
    assert shell(f"! {replay} 2>&1") == b"bad key\n"
    assert 0 < len(shell(f"{replay} cat")) < len(records()) / 2


def test_a_reducer_with_output_files_of_its_own_is_refused():
    write({"in": records()})
    lay_out("", 'cat > "${mapreduce_task_output_dir#file:}/own"', "per_key = true")
    assert "Take `per_key` out" in streamkit("run", "job", "in", "-o", "out", "--workers", 4, code=1).stderr
    assert not Path("out").exists()


def test_the_report_does_not_take_portions_for_skewed_reducers():
    write({"in": records(lambda chance: chance.choice([chance.randrange(500), *[7] * 2]), 30_000)})
    lay_out("", COPY, "per_key = true")
    log = streamkit("run", "job", "in", "-o", "out", "--workers", 4, "--report", "page.html").stderr
    page = Path("page.html").read_text()
    assert ("<h3>Portions" in page, "<h3>Reducers" in page, "Skew" in page + log) == (True, False, False)
    assert "<td>k7<td>" in page


def test_nothing_changes_on_a_cluster():
    def commands(per_key):
        lay_out("reducers = 2\ntotal_order = true", LIST, per_key)
        return streamkit("submit", "job", "/in", "-o", "/out", "--dry-run").stdout

    assert b"r.sh" in commands("")
    assert commands("") == commands("per_key = true") == commands("per_key = false")


@pytest.mark.parametrize(("per_key", "times"), [("", 1), ("per_key = false", 0), ("per_key = true", 0)])
def test_a_lone_reducer_is_mentioned_once(monkeypatch, per_key, times):
    monkeypatch.setattr(reduce_phase, "_IDLE_SECONDS", 0)
    write({"in": records()})
    lay_out("rounds = 2", COPY, per_key)
    warnings = api.run("job", "in", properties={"streamkit.workers": 2}).warnings
    assert sum("ran alone" in warning for warning in warnings) == times


FIELD = st.sampled_from(["", "a", "b", "ab"])


@given(
    st.lists(st.lists(st.tuples(FIELD, FIELD, FIELD), min_size=1, max_size=12), max_size=4),
    st.sampled_from([(1, 1), (1, 2), (2, 2)]),
    st.integers(1, 60),
)
def test_no_group_is_cut_and_nothing_is_lost(chunks, fields, size):
    def text(rows):
        return "".join("\t".join(row) + "\n" for row in rows).encode()

    def merged():
        for chunk in chunks:
            [batch] = cut_lines(np.frombuffer(text(chunk), np.uint8), WHOLE_LINE)
            yield Pieces(batch.lines, batch.key_lengths, None)

    first, last = fields
    conf = Conf({Conf.partitioner: classes.KEY_FIELD_PARTITIONER, Conf.partition_options: f"-k{first},{last}"})
    portions = cut_between_groups(merged(), conf, size, Store(Path(), 1 << 20))
    held = [
        b"".join(stored.load(start, stop).lines.data.tobytes() for run in each.runs for stored, start, stop in run)
        for each in portions
    ]
    assert b"".join(held) == text(itertools.chain(*chunks))
    assert [(each.records, each.size) for each in portions] == [(data.count(b"\n"), len(data)) for data in held]
    groups = [[line.split(b"\t")[first - 1 : last] for line in data.splitlines()] for data in held]
    assert all(before[-1] != after[0] for before, after in itertools.pairwise(groups))
    assert all(len(data) >= size for data in held[:-1])
    if len(chunks) == 1:  # A portion that is full ends with its group.
        for data, keys in zip(held, groups, strict=True):
            assert len({tuple(key) for key in keys[data[: size - 1].count(b"\n") :]}) <= 1


@pytest.mark.parametrize(
    "reducer",
    [
        "sort -k3,3r | sed -n 1,3p",
        "echo header; cat",
        "awk '{ print NR }'",
        "cat; echo reporter:counter:a,starts,1 >&2",
    ],
)
def test_a_false_claim_is_found_by_the_trial_and_changes_nothing(reducer):
    write({"in": records()})
    assert run("", reducer, "per_key = true") == run("", reducer, "per_key = false")
    lay_out("", reducer, "per_key = true")
    [warning] = api.run("job", "in", properties={"streamkit.workers": 4}).warnings
    assert "write `per_key = false`" in warning


def test_resume_does_not_keep_a_step_after_its_claim_is_withdrawn():
    write({"job/job.toml": '[[step]]\nreducer = "cat"\nper_key = true\n[[step]]\nmapper = "false"', "in": "a\n"})
    streamkit("run", "job", "in", "-o", "out", code=1)
    log = streamkit("run", "job", "in", "-o", "out", "--resume", "-D", "streamkit.per.key=false", code=1).stderr
    assert "Step step1 runs again" in log
