"""One combiner process for all of a map's partitions must give what a process for each partition gives."""

from pathlib import Path

import pytest

import streamkit as api
from streamkit.engine import combining
from streamkit.hadoop import counters as names
from tests.support import parts, write

MAPS, REDUCERS = 4, 6
DEFAULT_MANY_STARTS = combining._MANY_STARTS
ADD = "NR > 1 && $1 != key { print key, sum; sum = 0 } { key = $1; sum += $2 }"
SUM = ADD + " END { print key, sum }"
BUFFER = (
    "!($1 in sums) { keys[++n] = $1 } { sums[$1] += $2 } END { for (i = 1; i <= n; i++) print keys[i], sums[keys[i]] }"
)


def run(program, reducers=REDUCERS):
    """Return the parts and the counters, and how often the combiner started."""
    script = f"echo >> {Path('starts').absolute()}\nexec awk -v 'OFS=\\t' '{program}'"
    toml = f'combiner = "c.sh"\nreducer = "cat"\nreducers = {reducers}'
    write({"job/job.toml": toml, "job/c.sh": script, "starts": ""})
    counters = api.run("job", "in", "out", overwrite=True, properties={"streamkit.workers": 1}).steps[0].counters
    return (parts(), counters.items()), len(Path("starts").read_text())


@pytest.fixture(autouse=True)
def _input(monkeypatch):
    """The larger files are mapped first, and they have the fewer keys."""
    monkeypatch.setattr(combining, "_MANY_STARTS", 0)
    for n in range(MAPS):
        keys = [f"k{key}" for key in range(12 if n < 2 else 40)] + ["K1"] * (n == 3)
        write({f"in/{n}": "".join(f"{key}\t{n + value}\n" for key in keys for value in range(20 if n < 2 else 2))})


@pytest.mark.parametrize(
    ("program", "is_shared"),
    [
        pytest.param(SUM, True, id="sum"),
        pytest.param(BUFFER, True, id="dict"),
        pytest.param('{ print; print $1, 0; print "reporter:counter:rows,n,1" > "/dev/stderr" }', True, id="several"),
        pytest.param("NR <= 3", False, id="top N"),
        pytest.param("$1 != key { key = $1; if (++n <= 20) print }", False, id="top N that the first maps fit in"),
        pytest.param('{ print "x" $1, $2 }', False, id="changes keys"),
        pytest.param("{ print tolower($1), $2 }", False, id="changes a key in a late map"),
        pytest.param(SUM + ' END { print "reporter:counter:c,starts,1" > "/dev/stderr" }', False, id="counts starts"),
        pytest.param("{ print $1, NR }", False, id="numbers its records"),
        pytest.param(ADD, False, id="forgets its last key"),
        pytest.param(SUM + " END { exit NR > 200 }", False, id="fails on much input"),
    ],
)
def test_the_same_parts_and_counters(monkeypatch, program, is_shared):
    result, starts = run(program)
    monkeypatch.setattr(combining, "_MANY_STARTS", MAPS * REDUCERS)
    expected, separate_starts = run(program)
    assert result == expected
    assert dict(result[1])[names.COMBINE_OUTPUT_RECORDS]
    assert starts <= separate_starts / 2 or not is_shared


def test_a_process_is_shared_above_64_starts(monkeypatch):
    monkeypatch.setattr(combining, "_MANY_STARTS", DEFAULT_MANY_STARTS)
    assert run(SUM, reducers=17)[1] < run(SUM, reducers=16)[1] / 2


def test_a_failure_in_a_late_map_is_that_of_one_partition():
    with pytest.raises(api.JobFailed) as raised:
        run('{ print } $1 == "K1" { bad = 1 } END { if (bad) print NR > "/dev/stderr"; exit 3 * bad }')
    failure = raised.value.failure
    assert (failure.role, failure.exit_code) == ("combiner", 3)
    assert int(failure.stderr) < 40
