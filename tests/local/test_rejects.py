"""`reject` and --skip-bad."""

import json
import re
from pathlib import Path

import pytest

from streamkit import api
from tests.support import capture, files_in, parts, streamkit, write

STEPS = """
import os
from streamkit.task import reject

def mapper(lines):
    for line in lines:
        reject(line, "not\\ta number") if line == "x" else (yield line, 1)
    assert not os.environ.get("mapreduce_task_attempt_id", "").endswith("_0") or not os.environ.get("FLAKY")

def reducer(groups):
    for key, values in groups:
        reject(key, "seven") if key == "7" else (yield key)

def again(lines):
    assert not os.environ.get("STOP_IF") or not os.path.exists(os.environ["STOP_IF"] + ".flag")
    assert sorted(os.listdir("first")) == ["_SUCCESS", "part-00000"]
    reject("a\\nb", "each round")
    yield from lines
"""
TWO_STEPS = """
[[step]]
name = "first"
mapper = "steps.py:mapper"
reducer = "steps.py:reducer"
[[step]]
name = "loop"
mapper = "steps.py:again"
side = { first = "first" }
rounds = 2
"""
NUMBERS = "import sys\nfor line in sys.stdin:\n    print(int(line))\n"


def rejects(folder="out/_rejects"):
    """Return each file's rows, with the input's name in place of its path."""
    return {
        name: [(Path(path).name, *rest) for path, *rest in (row.split("\t") for row in text.decode().splitlines())]
        for name, text in files_in(folder).items()
    }


def test_rejects_of_every_step_and_round_survive_a_resume():
    write({"job/steps.py": STEPS, "job/job.toml": TWO_STEPS, "in": "1\nx\n7\n", "stop.flag": ""})
    run = "run", "job", "in", "-o", "out", "-D", f"STOP_IF={Path('stop').absolute()}", "-D", "FLAKY=1"
    streamkit(*run, code=1)
    Path("stop.flag").unlink()
    log = streamkit(*run, "--resume").stderr
    assert "kept from the last run" in log
    assert "4 records rejected, kept in" in log
    each_round = [("part-00000", "", "each round", "a\\nb")]
    first = [("in", "", "not a number", "x"), ("", "", "seven", "7")]
    assert rejects() == {"first.tsv": first, "loop.1.tsv": each_round, "loop.2.tsv": each_round}
    assert streamkit("cat", "out").stdout == b"1\n"
    streamkit(*run, "--overwrite")


def test_rejects_on_stdout_in_a_pipe_and_under_check():
    write({"steps.py": STEPS, "in": "1\nx\n7\n" * 30})
    done = streamkit("run", "steps.py", "in")
    assert done.stdout == b"1\n"
    (rows,) = rejects(re.search("31 records rejected, kept in (.*)", done.stderr)[1]).values()
    assert len(rows) == 31
    piped = capture(["python", "-m", "streamkit.task", "mapper", "steps.py"], input=b"x\n1\n")
    assert piped.stdout == b"1\t1\n"
    assert b"rejected (not a number): x\n" in piped.stderr
    streamkit("check", "steps.py", "in", "--only", "splits")


def test_trials_and_portions_keep_each_reject_once():
    toml = 'mapper = "steps.py:mapper"\nreducer = "steps.py:reducer"\nper_key = true\n'
    write({"job/steps.py": STEPS, "job/job.toml": toml, "in": "x\n" + "".join(f"{n}\n" for n in range(200_000))})
    result = api.run("job", "in", "out", properties={"streamkit.workers": 2, "mapreduce.job.maps": 2})
    assert result.steps[0].runs[0].is_in_portions
    assert [[row[3] for row in rows] for rows in rejects(result.rejects).values()] == [["x", "7"]]


def test_a_combiner_that_is_tried_both_ways_rejects_once():
    combiner = "def combiner(groups):\n    for key, _ in groups:\n"
    combiner += "        key == '7' and reject(key, 'c')\n        yield key, 1\n"
    write({"steps.py": STEPS + combiner} | {f"in/{n}": "1\n2\n3\n4\n7\n" for n in range(3)})
    streamkit("run", "steps.py", "in", "-o", "out", "-r", "22")
    (rows,) = rejects().values()
    assert [row[2] for row in rows].count("c") == 3


def test_skip_bad_keeps_each_record_with_its_place_and_allows_no_more():
    bad = {1, 2, 20_000, 20_001, 45_000, 60_000}
    lines = [f"bad {n}\n" if n in bad else f"{n}\n" for n in range(1, 60_001)]
    write({"job/mapper.py": NUMBERS, "in": "".join(lines)})
    run = "run", "job", "in", "-o", "out", "-D", "mapreduce.job.maps=2", "--skip-bad"
    assert "more than the 5 bad records" in streamkit(*run, 5, code=1).stderr
    assert not Path("out").exists()
    done = streamkit(*run, 6, "--json")
    assert json.loads(done.stdout)["steps"][0]["counters"]["Job Counters "]["Launched map tasks"] == 2
    assert json.loads(done.stdout)["rejects"]["skipped"] == 6
    assert b"".join(parts()).decode() == "".join(line for line in lines if "bad" not in line)
    (rows,) = rejects().values()
    assert sorted((path, int(n), text) for path, n, _, text in rows) == [("in", n, f"bad {n}") for n in sorted(bad)]
    assert all(row[2].startswith("ValueError: invalid literal") for row in rows)


def test_skip_bad_with_a_header_and_in_a_loop():
    mapper = "import sys\nassert next(sys.stdin) == 'n\\n'\nprint('n')\n" + NUMBERS
    toml = '[[step]]\nname = "a"\nmapper = "echo 1"\n[[step]]\nname = "b"\nmapper = "mapper.py"\ninputs = ["$input"]\n'
    toml += 'side = { last = "a" }\nrounds = 2\nfeedback = "last"\n'
    write({"job/mapper.py": mapper, "job/job.toml": toml, "in": "n\n1\nx\n3\n"})
    assert api.run("job", "in", "out", skip_bad=1).lines() == ["n", "1", "3"]
    assert [[(row[1], row[3]) for row in rows] for rows in rejects().values()] == [[("3", "x")]]


@pytest.mark.parametrize(
    "mapper",
    [
        "raise SystemExit(3)",
        "import sys\nassert len(sys.stdin.readlines()) < 4",
        "import sys\nlines = sys.stdin.readlines()\nassert len(lines) == len(set(lines))",
    ],
)
def test_skip_bad_does_not_hide_a_failure_that_is_no_one_records(mapper):
    write({"job/mapper.py": mapper, "in": "1\n2\n3\n3\n"})
    streamkit("run", "job", "in", "-o", "out", "--skip-bad", 9, code=1)
    assert not Path("out").exists()


def test_submit_refuses_skip_bad():
    write({"job/mapper.py": NUMBERS, "in": "1\n"})
    for option in ("--skip-bad=1", "-Dstreamkit.skip.bad=1"):
        assert "reject(line, reason)" in streamkit("submit", "job", "in", "-o", "out", option, code=2).stderr
