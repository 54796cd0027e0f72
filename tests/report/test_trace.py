"""Seeing the records: --trace, --trace-key, --keep-phases, --until and --expect."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.report.test_reports import Page
from tests.support import parts, streaming, streamkit, write, write_job

SUM = (
    "awk -F'\\t' '$1 != k && NR > 1 { print k \"\\t\" n; n = 0 } { k = $1; n += $2 } END { if (NR) print k \"\\t\" n }'"
)
LOOP = """
[[step]]
name = "count"
mapper = "mapper.sh"
combiner = "sum.sh"
reducer = "sum.sh"
reducers = 2
[[step]]
name = "halve"
mapper = "halve.sh"
until = { counter = "loop,left", at_most = 0, max_rounds = 9 }
"""
HALVE = """awk '{ print $1 "\\t" int($2 / 2); n += int($2 / 2) }
END { print "reporter:counter:loop,left," n + 0 > "/dev/stderr" }'"""


@pytest.fixture
def job():
    write_job(LOOP, mapper="sed 's/$/\\t2/'", sum=SUM, halve=HALVE)
    write({"in/1": "a\nb\na\n", "in/2": "a\n"})


def test_a_trace_shows_each_phase(job):
    done = streamkit("run", "job", "in", "--trace")
    assert done.stdout == streamkit("run", "job", "in").stdout
    assert (
        "Step count\n  input: 4 records\n    a\n    b\n    a\n    a\n"
        "  map output: 4 records\n    [a]→2\n    [b]→2\n    [a]→2\n    [a]→2\n"
        "  combiner output: 3 records\n    [a]→4\n    [b]→2\n    [a]→2\n"
        "  reducer 0 input: 2 records\n    [a]→2\n    [a]→4\n  reducer 1 input: 1 record\n    [b]→2\n"
        "  output: 2 records\n    [a]→6\n    [b]→2\nStep halve, round 1\n"
    ) in done.stderr
    assert "round 2" not in done.stderr
    assert "Step halve, round 3\n" in done.stderr
    assert "Counter loop,left of halve, by round: 4 1 0\n" in done.stderr


def test_blanks_and_controls_are_visible():
    write({"in": "a \t b\x1b[2J \nred,1\n"})
    log = streaming("-D streamkit.trace=true -input in -output out -mapper cat -reducer cat").stderr
    assert "  map output: 2 records\n    [a·]→·b\\x1b[2J·\n    [red,1]\n" in log
    assert "  reducer 0 input: 2 records\n    [a·]→·b\\x1b[2J·\n    [red,1]→\n" in log


def test_a_key_is_followed_with_the_maps_that_printed_it(job):
    write({"in/3": "ab\n" * 9 + "a\n" * 100})
    log = streamkit("run", "job", "in", "--trace-key", "a", "--until", "count").stderr
    assert "  map output: 103 records of [a]\n    [a]→2    from map 0, 3\n" in log
    assert "    [a]→4    from map 1, 1\n" in log
    assert "and 63 more" in log
    assert "  output: 1 record of [a]\n    [a]→206\n" in log
    assert "[ab]" not in log


def test_only_the_winning_attempt_counts():
    write_job("", mapper="cat; case $mapred_task_id in *_0) exit 1;; esac", reducer="cat")
    log = streamkit("run", "job", "-", "--trace", "--keep-phases", "kept", stdin=b"a\t1\n").stderr
    assert "  input: 1 record\n" in log
    assert os.listdir("kept/job/1-input") == ["map-00000"]


def test_a_failed_reducer_leaves_its_input():
    write_job("", mapper="cat", reducer="cat >/dev/null; exit 1")
    log = streamkit("run", "job", "-", "--trace", "--keep-phases", "kept", stdin=b"a\n", code=1).stderr
    assert "  reducer 0 input: 1 record\n    [a]→\n" in log
    assert Path("kept/job/4-reducer-input/reduce-00000.failed").read_bytes() == b"a\t\n"


def test_kept_phases_can_be_piped_into_the_scripts(job):
    for _ in range(2):  # The second run replaces the first one's files.
        streamkit("run", "job", "in", "--keep-phases", "kept", "--until", "count", "-o", "out", "--overwrite")
    for script, source, result in (
        ("mapper", "1-input/map", "2-map-output/map"),
        ("sum", "4-reducer-input/reduce", "5-output/reduce"),
    ):
        for task in ("00000", "00001"):
            stdin = Path(f"kept/count/{source}-{task}").read_bytes()
            printed = subprocess.check_output(["sh", f"job/{script}.sh"], input=stdin)
            assert printed == Path(f"kept/count/{result}-{task}").read_bytes() != b""
    assert parts() == [b"a\t6\n", b"b\t2\n"]


@pytest.mark.parametrize("more", [["in"], ["kept/count/1-input"], ["in", "-o", "kept/out"]])
def test_a_folder_with_anything_else_is_not_replaced(job, more):
    streamkit("run", "job", "in", "--keep-phases", "kept")
    write({"kept/count/notes.txt": "mine"} if more == ["in"] else {})
    streamkit("run", "job", *more, "--keep-phases", "kept", code=2)
    assert Path("kept/count/1-input/map-00000").exists()


def test_until_keeps_the_steps_own_reducers(job):
    streamkit("run", "job", "in", "--until", "count", "-r", "5", "-o", "out")
    assert len(parts()) == 2
    assert "count, halve" in streamkit("run", "job", "in", "--until", "cont", code=2).stderr


def test_the_report_opens_on_the_picture(job):
    write({"in/2": "<b>\n"})
    streamkit("run", "job", "in", "--report", "page.html")
    page = Page("page.html")
    assert "b" not in page.tags
    assert {"4 records, 10 B", "halve, 3 rounds", "3 records, 14 B", "a\nb\na\n<b>", "4, 1, 0"} <= set(page.texts)


@pytest.mark.parametrize("role", ["mapper", "combiner", "reducer"])
def test_an_empty_result_names_the_phase(role):
    write_job(
        "[[step]]\nname = 'a'\n"
        + "".join(f"{each} = '{each}.sh'\n" for each in ("mapper", "combiner", "reducer"))
        + "[[step]]",
        **{"mapper": "cat", "combiner": "cat", "reducer": "cat", role: "cat >/dev/null"},
    )
    assert f"the {role} of a read 2 records and printed none" in streamkit("run", "job", "-", stdin=b"a\nb\n").stderr


def test_the_skew_line_names_the_hot_key():
    write_job("", mapper="cat", reducer="cat")
    log = streamkit("run", "job", "-", "-r", "3", stdin=b"hot\t1\n" * 20_000 + b"a\t1\nb\t1\n").stderr
    assert "hottest key, [hot]" in log


@pytest.mark.parametrize("output", [[], ["-o", "out", "-r", "2"]])
def test_expect(output):
    write_job("", mapper="cat", reducer="cat")
    write(
        {
            "in": "a\t0.30000000000000004\nb\nc\t1\n",
            "same": "\ufeffc\t1\r\nb\r\n\r\na\t0.3",
            "other": "a\t0.3\nc\t2\nd\t1\n",
        }
    )
    assert "matches same" in streamkit("run", "job", "in", "--expect", "same", *output).stderr
    log = streamkit("run", "job", "in", "--expect", "other", *output, *["--overwrite"][: len(output)], code=1).stderr
    assert log.endswith(
        "  1 missing key:\n    [d]→1\n  1 extra key:\n    [b]\n  1 changed key:\n    [c]→1    expected [c]→2\n"
    )
    assert "does not exist" in streamkit("run", "job", "in", "--expect", "absent", code=5).stderr
