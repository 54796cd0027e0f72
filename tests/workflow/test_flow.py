"""Jobs of several steps: their order, loops and dry runs."""

import os

import pytest

import streamkit as api
from tests.support import COUNT_LINES, FIXTURES, parts, shell, streamkit, write, write_job


def test_independent_steps_run_side_by_side_and_join():
    meet = "touch {0}/{1}; while [ ! -e {0}/{2} ]; do sleep 0.01; done; echo {1}"
    write_job(
        '[[step]]\nname = "a"\nmapper = "a.sh"\n[[step]]\nname = "b"\nmapper = "b.sh"\ninputs = ["$input"]\n'
        '[[step]]\ninputs = ["a", "b", "$input"]\nreducer = "cut -f1"',
        a=meet.format(os.getcwd(), "a", "b"),
        b=meet.format(os.getcwd(), "b", "a"),
    )
    streamkit("run", "job", "-", "-o", "new/out", "-j", "2", stdin=b"c\n")
    assert parts("new/out") == [b"a\nb\nc\n"]
    assert sorted(os.listdir()) == ["a", "b", "job", "new"]
    assert os.listdir("new") == ["out"]


def test_a_fixed_loop_reads_the_round_before_and_carries_a_counter():
    write_job('rounds = 3\ncarry = { LAST = "rows,n" }', mapper=f"(cat; echo $LAST) | {COUNT_LINES}")
    assert api.run("job", text="x\n").lines() == ["x", "0", "2", "3"]


def test_a_loop_ends_when_its_counter_is_no_longer_reported():
    script = 'awk \'$1 { print "reporter:counter:g,left,1" > "/dev/stderr"; $1-- } { print }\''
    write_job('until = { counter = "g,left", at_most = 0, max_rounds = 9 }', mapper=script)
    result = api.run("job", text="3\n")
    assert (result.lines(), result.steps[0].rounds, result.warnings) == (["0"], 4, [])
    assert "has not converged" in api.run("job", text="30\n").warnings[0]


def test_a_mistyped_loop_counter_is_not_convergence():
    write_job('until = { counter = "rows,m", at_most = 0, max_rounds = 9 }', mapper=COUNT_LINES)
    assert "Did you mean rows,n?" in streamkit("run", "job", "-", code=1).stderr


@pytest.mark.parametrize("name", ["tfidf", "sessions"])
def test_a_dry_run_prints_commands_that_give_the_same_result(name):
    commands = streamkit("run", name, FIXTURES / name / "input", "-o", "my out", "--dry-run").stdout.decode()
    assert not os.listdir()
    shell(commands)
    assert parts("my out") == parts(FIXTURES / name / "expected")


def test_steps_that_read_the_same_input_read_one_version_of_it():
    steps = '[[step]]\nname = "a"\nmapper = "cat"\nreducer = "a.sh"\n[[step]]\ninputs = ["a", "$input"]'
    write({"in": "old\n", "job/job.toml": steps, "job/a.sh": f"cat; echo new > {os.getcwd()}/in"})
    assert "changed while the job ran" in streamkit("run", "job", "in", code=1).stderr


def test_a_failure_ends_a_step_that_waits_for_a_slot():
    steps = '[[step]]\nmapper = "sleep 600"\n[[step]]\ninputs = ["$input"]\nmapper = "sleep 600"'
    write({"job/job.toml": steps, "in": "a\n"})
    options = "-j 1 -D mapreduce.task.timeout=300 -D mapreduce.map.maxattempts=1"
    assert "timed out" in streamkit("run", "job", "in", *options.split(), code=1).stderr
