"""What a failure or a trap says."""

import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest

import streamkit as api
from streamkit.hadoop import classes
from tests.support import COUNT_LINES, streaming, streamkit, write, write_job

IO = "-input in -output out"
PYTHON = "#!/usr/bin/env python3\n"
SORTED = f"-D mapreduce.job.output.key.comparator.class={classes.KEY_FIELD_COMPARATOR}"
SORT_BY = "-D mapreduce.partition.keycomparator.options="


@pytest.mark.parametrize(
    ("arguments", "code", "fix"),
    [
        (f"{IO} -mapper cat -D a=b", 1, "-D must come before"),
        ("-input in -D a=b -output out -mapper cat", 5, "-D must come before"),
        (f"{IO} -mapper 'cat | sort'", 1, "Fix: Hadoop uses no shell"),
        (f"{IO} -maper cat", 1, "Did you mean -mapper?"),
        (f"{IO} -mapper cta", 1, "Fix: There is no program cta"),
        (
            f"{IO} -mapper cat -partitioner KeyFieldBasedPartitioner",
            1,
            f"Did you mean {classes.KEY_FIELD_PARTITIONER}?",
        ),
        (f"{SORTED[:-2]}er {IO} -mapper cat", 1, f"Did you mean {classes.KEY_FIELD_COMPARATOR}?"),
    ],
)
def test_a_mistaken_command_line_gets_its_fix(arguments, code, fix):
    write({"in": "a\n"})
    assert fix in streaming(arguments, code=code).stderr


def test_a_job_folder_is_told_the_line_to_add():
    write({"job/mapper.py": "open('stop.txt')", "job/stop.txt": ""})
    assert 'add files = ["stop.txt"] to job.toml' in streamkit("run", "job", "-", code=1).stderr


@pytest.mark.parametrize(
    ("generic", "streaming_options", "warning"),
    [
        (f"{SORT_BY}-n", "", "does nothing without -D mapreduce.job.output.key.comparator.class"),
        ("-D mapreduce.partition.keypartitioner.options=-k1,1", "", "does nothing without -partitioner"),
        (f"{SORTED} {SORT_BY}-rn", "", "write -nr"),
        (f"{SORTED} {SORT_BY}-k2,2", "", "add -D stream.num.map.output.key.fields=2"),
        (f"{SORTED} {SORT_BY}-n", "", "not always a plain decimal"),
        ("-files in -files log.sh", "", "write -files in,log.sh"),
        ("", "-cmdenv 'A=x y'", "at its first space"),
        ("-D stream.num.map.output.key.fields=2", "-combiner cat", "stream.num.reduce.output.key.fields=2"),
        ("", "-combiner 'tr ab cd'", "keys that it did not read"),
        ("", "-combiner tac", "out of order"),
        ("-files log.sh", "-reducer log.sh", "malformed line `reporter:counter:g,c, 1`"),
        ("", "-input wide", "is UTF-16"),
        ("", "-input text.bz2", "is not bzip2"),
        ("-D streamkit.workers=2", "-input huge.gz", "only one core"),
        ("-D stream.num.map.output.key.fields=2 -D stream.num.reduce.output.key.fields=2", "-combiner cat", None),
        (f"{SORTED} {SORT_BY}-r", "-reducer \"cut -d '|' -f1\" -cmdenv 'A=1 B=2'", None),
    ],
)
def test_a_trap_gets_one_warning(generic, streaming_options, warning):
    write({"in": "a\t1\nb\t2\n", "wide": "a\n".encode("utf-16"), "text.bz2": "a\n"})
    write({"log.sh": "cat; for n in 1 2; do echo reporter:counter:g,c, $n >&2; done"})
    if "huge" in streaming_options:
        write({"huge.gz": gzip.compress((b"a" * 999 + b"\n") * 40_000, 0)})
    lines = streaming(f"{generic} {IO} -mapper cat {streaming_options}").stderr.splitlines()
    assert [warning in line for line in lines if line.startswith("warning:")] == [True] * bool(warning)


def replay(log, *arguments):
    command = re.search(r"replay +(sh .*)", log)[1]
    return subprocess.run(" ".join([command, *arguments]), shell=True, capture_output=True, text=True)


def test_a_failed_mapper_shows_its_split_its_record_and_a_replay():
    lines = [f"{n}\r\n" for n in range(30_000)]
    lines[25_000] = "oops\x1b[31m\r\n"
    write({"in": "".join(lines), "m.py": PYTHON + "import sys\nprint(sum(map(int, sys.stdin)))"})
    log = streaming(f"-files m.py -D fs.local.block.size=100000 {IO} -mapper m.py -verbose", code=1).stderr
    for fact in (
        "exited with code 1",
        "_m_000001_3",
        f"/in, bytes 100000 to {os.path.getsize('in')}",
        "| Traceback",
        "again to find the record",
    ):
        assert fact in log
    assert " in, line 25001: oops\\x1b[31m\n" in log
    assert "ValueError" in replay(log).stderr
    assert replay(log, "sh -c 'echo $map_input_start'").stdout == "100000\n"
    write({"m.py": PYTHON + "print('mended')"})
    assert replay(log).stdout == "mended\n"


@pytest.mark.parametrize(
    ("script", "options", "record"),
    [
        ("next(lines)\nfor line in lines: int(line)", [], "line 5: x"),
        ("seen = set()\nfor line in lines:\n    assert line not in seen\n    seen.add(line)", [], "line 7: 1"),
        ("raise OSError", [], None),
        ("for line in lines: int(line)", ["--no-bisect"], None),
    ],
)
def test_bisection_blames_only_a_record_that_is_to_blame(script, options, record):
    write({"job/mapper.py": f"from sys import stdin as lines\n{script}"})
    log = streamkit("run", "job", "-", *options, stdin=b"name\n1\n2\n3\nx\n4\n1\n5\n", code=1).stderr
    assert re.findall(r"record +\S+, (line .*)", log) == [record] * bool(record)
    assert ("Running the mapper again" in log) == (not options)


@pytest.mark.parametrize("role", ["combiner", "reducer"])
def test_a_replay_has_the_sorted_input(role):
    write({"in": "b\t1\na\n"})
    log = streaming(f"{IO} -mapper cat -{role} \"sh -c 'cat; kill -SEGV $$'\"", code=1).stderr
    assert "killed by SIGSEGV" in log
    assert replay(log).stdout == "a\t\nb\t1\n"


def test_stderr_is_kept_and_shown_live_but_harmless():
    write({"job/mapper.sh": r"printf 'debug \033]0;title\007\n' >&2; printf 'reporter:counter:g,\033[2Jc,1\n' >&2"})
    log = streamkit("run", "job", "-", "--verbose").stderr
    assert r"[m_000000_0] debug \x1b]0;title\x07" in log
    assert "\x1b" not in log
    [kept] = Path(os.environ["XDG_CACHE_HOME"]).rglob("*_m_000000_0.stderr")
    assert kept.read_bytes() == b"debug \x1b]0;title\x07\n"


@pytest.mark.parametrize(
    ("toml", "properties", "warning"),
    [
        ('env = { PATTERN = "a" }', {"PATERN": "b"}, "Did you mean PATTERN?"),
        ('combiner = "cat"', {}, "its combiner never runs"),
        ('rounds = 2\ncarry = { N = "rows,m" }', {}, "Did you mean rows,n?"),
        ('reducer = "cat"\npartition = "-k1,1"\nsort = "-k2,2"', {}, "may not be adjacent"),
    ],
)
def test_a_likely_slip_gets_a_warning(toml, properties, warning):
    write_job(toml, mapper=f"{COUNT_LINES}# as if it used streamkit.task")
    [given] = api.run("job", text="a\t1\n", properties=properties).warnings
    assert warning in given


def test_utf_16_is_refused_by_name():
    assert "is UTF-16" in streamkit("run", "wordcount", "-", stdin="a b\n".encode("utf-16"), code=1).stderr
