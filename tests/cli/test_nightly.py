"""What a scheduled run needs: nested inputs, --if-changed, --json and --quiet."""

import json
import os
from pathlib import Path

import pytest

from tests.support import parts, streamkit, write, write_job

LOGS = {"logs/dt=1/h=0/a.log": "a\n", "logs/dt=1/h=1/b.txt": "b\n", "logs/c.log": "c\n", "logs/_tmp/d.log": "d\n"}


@pytest.mark.parametrize(
    ("name", "lines"), [("logs", "abc"), ("logs/**", "abc"), ("logs/**/*.log", "ac"), ("l*/**/h={0,1}", "ab")]
)
def test_nested_folders(name, lines):
    write(LOGS)
    write_job("", mapper="cat")
    assert sorted(streamkit("run", "job", name).stdout.decode().split()) == list(lines)
    assert sorted(streamkit("cat", name).stdout.decode().split()) == list(lines)


def test_a_job_may_still_pass_over_inner_folders():
    write(LOGS)
    write_job("", mapper="cat")
    ignoring = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true"
    assert streamkit("run", "job", "logs", "-D", ignoring).stdout == b"c\n"


@pytest.mark.parametrize(
    "change",
    [
        {"in/a": "b\n"},
        {"in/b": ""},
        {"job/mapper.sh": "cat -"},
        {"job/job.toml": "env.A = '1'"},
        {"out/part-00000": "x\n"},
        {"out/_streamkit.json": "{"},
    ],
)
def test_if_changed_runs_only_after_a_change(change):
    def is_skipped():
        return json.loads(streamkit("run", "job", "in", "-o", "out", "--if-changed", "--json").stdout)["unchanged"]

    write({"in/a": "a\n"})
    write_job("", mapper="cat")
    assert [is_skipped(), is_skipped()] == [False, True]
    write(change)
    assert [is_skipped(), is_skipped()] == [False, True]
    assert parts()[0] == Path("in/a").read_bytes()


def test_if_changed_keeps_the_old_result_when_the_job_fails():
    write({"in": "a\n"})
    write_job("", mapper="cat")
    streamkit("run", "job", "in", "-o", "out", "--if-changed")
    write_job("env.TOP = '1'", mapper="exit 3")
    done = streamkit("run", "job", "in", "-o", "out", "--if-changed", "--json", "-D", "TOPP=1", code=1)
    summary = json.loads(done.stdout)
    assert (summary["succeeded"], summary["error"]["role"], len(summary["warnings"])) == (False, "mapper", 1)
    assert "code 3" in summary["error"]["message"]
    assert parts() == [b"a\n"]


def test_quiet_prints_only_warnings():
    write({"in": "a\n"})
    os.mkdir("empty")
    write_job("", mapper="cat")
    assert streamkit("run", "job", "in", "-q").stderr == ""
    [warning] = streamkit("run", "job", "empty", "-q").stderr.splitlines()
    assert warning.startswith("warning: The input has no files")


def test_columns_can_be_named_on_the_command_line():
    write({"named.csv": "to,cost,from\nb,1,a\na,2,b\n", "plain.csv": 'x,"0",0\n"y,z",2,4\n'})
    assert streamkit("run", "pagerank", "named.csv", "--columns", "from,to").stdout.split()[::2] == [b"a", b"b"]
    assert streamkit("run", "kmeans", "plain.csv", "--columns", "2,3", "-D", "K=1").stdout == b"0\t1.0\t2.0\n"


def test_a_stricter_skip_bad_is_a_change():
    write({"in": "1\nx\n2\n", "job/mapper.py": "for line in open(0): print(int(line))"})
    streamkit("run", "job", "in", "-o", "out", "--if-changed", "--skip-bad", "1")
    assert streamkit("cat", "out/_rejects").stdout.endswith(b"\tx\n")
    streamkit("run", "job", "in", "-o", "out", "--if-changed", code=1)
