"""The step key `split`, and the trial that `run` makes when it is absent."""

import json
import os
from pathlib import Path

import pytest

import streamkit as api
from tests.support import parts, shell, streamkit, write

NUMBERED = "".join(f"some words on line,{n}\n" for n in range(120_000))
POST = 'u,"' + "a line of a post\n" * 50 + 'its end",question\n'
NEEDS_THE_WHOLE_FILE = {
    "header": ("next(stdin)\nfor line in stdin: print(line, end='')", "name,n\n" + NUMBERED),
    "line numbers": ("for n, line in enumerate(stdin): print(n)", NUMBERED),
    "json": ("import json\nprint(len(json.load(stdin)))", json.dumps(list(range(300_000)), indent=1)),
    "json on one line": ("import json\nprint(len(json.load(stdin)))", json.dumps(list(range(300_000)))),
    "rare match": (
        "import csv\nfor row in csv.DictReader(stdin):\n  if row.get('n', '').endswith('5000'): print(row['n'])",
        "name,n\n" + NUMBERED,
    ),
    "repeats": ("print(*dict.fromkeys(stdin), sep='', end='')", NUMBERED * 2),
    "count first": (
        "left = int(next(stdin))\nwhile left: left -= bool(stdin.readline())\nprint('all')",
        "400000\n" + "1000000\n" * 400_000,
    ),
    "maximum": ("print(max(stdin), end='')", NUMBERED),
} | {
    f"{name} {shift}": (source, text)
    for shift in range(3)
    for name, source, text in [
        ("pairs", "for a, b in zip(stdin, stdin): print(a.strip(), b.strip())", "x\n" * 14 * shift + NUMBERED),
        ("csv", "import csv\nfor row in csv.reader(stdin): print(len(row))", "a,b,c\n" * 97 * shift + POST * 3001),
    ]
}


@pytest.mark.parametrize("name", NEEDS_THE_WHOLE_FILE)
def test_run_gives_what_a_pipe_gives(name, monkeypatch):
    if name == "count first":  # On a part of its file this mapper loops, until the trial's time limit stops it.
        monkeypatch.setattr("streamkit.local.trial_runs._MOST_SECONDS", 0.3)
    source, text = NEEDS_THE_WHOLE_FILE[name]
    write({"job/mapper.py": f"from sys import stdin\n{source}", "in": text})
    result = api.run("job", "in")
    assert result.read_bytes() == shell("python3 job/mapper.py < in")
    assert "`split = false`" in result.warnings[0]


@pytest.mark.parametrize("toml", ['compress = "bzip2"', 'output_format = "sequence"', 'output_format = "avro"'])
def test_a_later_step_is_tried_too(toml):
    noise = "".join(f"{n}\t{os.urandom(40).hex()}\n" for n in range(40_000))
    steps = f"[[step]]\nreducers = 1\n{toml}\n[[step]]\nmapper = 'tail -n +2'"
    write({"job/job.toml": steps, "in": noise})
    assert len(api.run("job", "in").lines()) == 39_999


def test_a_mapper_that_takes_each_line_alone_is_cut_and_its_trial_counts_for_nothing():
    mapper = 'awk \'{ print } END { print "reporter:counter:rows,n," NR > "/dev/stderr" }\''
    write({"job/mapper.sh": mapper, "in": NUMBERED})
    result = api.run("job", "in", "out")
    assert (len(parts()), result.warnings) == (2, [])
    assert (result.read_bytes().decode(), result.counters) == (NUMBERED, {"rows": {"n": 120_000}})


def test_counters_must_agree_too():
    write({"job/mapper.awk": '1; END { print "reporter:counter:rows,n," NR - 1 > "/dev/stderr" }', "in": NUMBERED})
    assert api.run("job", "in").counters == {"rows": {"n": 119_999}}


@pytest.mark.parametrize(("split", "starts"), [("true", 2), ("false", 1)])
def test_a_declared_split_needs_no_trial(split, starts):
    write({"job/job.toml": f"split = {split}", "job/mapper.sh": f"echo >> {os.getcwd()}/log; wc -l", "in": NUMBERED})
    assert api.run("job", "in").warnings == []
    assert Path("log").read_text() == "\n" * starts


@pytest.mark.parametrize(("split", "is_sound"), [("true", False), ("false", True)])
def test_check_verifies_the_claim(split, is_sound):
    write({"job/job.toml": f'split = {split}\nmapper = "tail -n +2"'})
    assert api.check_job("job", text="name\na\nb\nc\n").sound == is_sound


@pytest.mark.parametrize(
    ("toml", "size"), [("", None), ("split = true", len(NUMBERED) // 2), ("split = false", 1 << 50)]
)
def test_submit_cuts_no_finer_than_blocks_unless_it_is_told_to(toml, size):
    write({"job/job.toml": f'{toml}\nmapper = "tail -n +2"\nreducers = 1', "in": NUMBERED})
    printed = streamkit("submit", "job", "in", "-o", "out", "--local-paths", "--dry-run").stdout.decode()
    assert f"split.minsize={size} " in printed if size else "minsize" not in printed and "job.maps=1 " in printed
