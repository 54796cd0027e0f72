import os
import subprocess
import sys

import pytest

import streamkit as api
from tests.support import write, write_job

PRELUDE = "from streamkit.task import *\n"


def task(source, stdin=b"", code=0):
    command = [sys.executable, "-c", PRELUDE + source]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | {"LC_ALL": "C"})
    assert done.returncode == code, done.stderr.decode()
    return done


def test_any_bytes_pass_and_line_ends_are_hadoops():
    assert (
        task("run_mapper(lambda lines: lines)", b"\xef\xbb\xbfa\xff\tb\r\n\nc\x0b\rd").stdout
        == b"a\xff\tb\n\nc\x0b\nd\n"
    )


def test_records_of_every_shape():
    records = "[('a', 1), (('a', 'b'), 1.5, b'%s'), 'k\\tv', 7, ('k', None, 1), ('k', 'v\\tw'), ()]"
    assert task(f"run_mapper(lambda _: {records})").stdout == b"a\t1\na\tb\t1.5\t%s\nk\tv\n7\nk\t\t1\nk\tv\tw\n\n"


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (r"('k', 'a\nb')", r"line break would cut this record in two: ('k', 'a\nb')"),
        (r"'a\rb'", "line break"),
        (r"('a\tb', 1)", r"key too early: ('a\tb', 1)"),
        (r"(('a', 'b\tc'), 1)", "key too early"),
        ("('k', [1])", "A list cannot be a field"),
    ],
)
def test_a_record_that_would_be_misread_is_an_error(record, message):
    assert message in task(f"run_mapper(lambda _: [('fine', 1), {record}])", code=1).stderr.decode()


def test_groups_are_lazy_and_may_be_left_unread():
    source = "run_reducer(lambda groups: ((key, next(values)) for key, values in groups))"
    assert task(source, b"a\t1\tx\na\t2\nb\nc\t3\n").stdout == b"a\t1\tx\nb\t\nc\t3\n"


@pytest.mark.parametrize(
    ("toml", "groups"),
    [
        ('partition = "-k1,2"', ["('ab', 'x') ['1']", "('ac', 'x') ['2']"]),
        ('partition = "-k2,2"\nsort = "-k2,2 -k3,3nr"', [r"'x' ['ac\t2', 'ab\t1']"]),
        ('partition = "-k1.1,1.1"\nsort = "-k1,1"', [r"'a' ['ab\tx\t1', 'ac\tx\t2']"]),
        ('sort = "-k3,3nr"', [r"'ac' ['x\t2']", r"'ab' ['x\t1']"]),
    ],
)
def test_groups_follow_the_partition_fields(toml, groups):
    reducer = "run_reducer(lambda groups: (f'{key!r} {list(values)}' for key, values in groups))"
    write({"job/job.toml": toml, "job/reducer.py": PRELUDE + reducer})
    assert api.run("job", text="ab\tx\t1\nac\tx\t2\n").lines() == groups


def test_counters_are_summed_before_they_are_reported():
    done = task("status('a\\nb')\nfor _ in range(1000): count('g', 'n', 2)")
    assert done.stderr == b"reporter:status:a b\nreporter:counter:g,n,2000\n"
    assert b"comma" in task("count('g', 'a,b')", code=1).stderr


def test_a_task_may_stop_early_and_knows_its_file():
    mapper = "run_mapper(lambda lines: [(input_file(), next(lines))])"
    write({"job/mapper.py": PRELUDE + mapper, "my data": "a\n" * 400_000})
    assert api.run("job", "my data").pairs() == [(os.path.abspath("my data"), "a")]


def test_it_imports_nothing_of_ours():
    loaded = task("import sys; print(*sorted(sys.modules))").stdout.decode().split()
    assert [name for name in loaded if name.startswith(("streamkit", "numpy"))] == ["streamkit", "streamkit.task"]


@pytest.mark.parametrize("value", ["1 / int(n)", "numpy.float32(1 / int(n))", "decimal.Decimal(1) / int(n)"])
def test_the_library_prints_numbers_that_a_numeric_sort_ranks_rightly(value):
    write_job('sort = "-k2,2nr"')
    source = (
        f"import decimal, numpy\nfrom streamkit.task import *\nrun_mapper(lambda lines: ((n, {value}) for n in lines))"
    )
    write({"job/mapper.py": source})
    assert api.run("job", text="50000000\n2\n100\n").lines() == ["2\t0.5", "100\t0.01", "50000000\t0.00000002"]


def test_a_combined_map_cannot_name_its_file():
    write_job('input_format = "combine"')
    write({"job/mapper.py": "from streamkit.task import input_file\nprint(input_file())"})
    with pytest.raises(api.JobFailed, match="reads many files"):
        api.run("job", text="a\n")
