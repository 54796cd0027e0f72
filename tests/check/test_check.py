import os
import random
import subprocess

import pytest

import streamkit as api
from streamkit.check.compare import difference
from tests.support import FIXTURES, streamkit, write


def test_a_finding_points_at_one_step_and_outlives_the_run():
    toml = '[[step]]\nname = "a"\nmapper = "swap.py"\n[[step]]\nname = "pick"\nreducer = "pick.py"\nside.s = "a"'
    library = (
        "from streamkit.task import *\nrun_reducer(lambda groups: ((key, next(values)) for key, values in groups))"
    )
    write(
        {
            "job/job.toml": toml,
            "job/swap.py": "for line in open(0): print(*line.split()[::-1], sep='\\t')",
            "job/pick.py": library,
        }
    )
    [finding] = api.check_job("job", text="1 a\n2 b\n3 a\n").findings
    assert (finding.step, finding.fault, list(finding.input.values())) == ("pick", "first-value", [["a\t1", "a\t3"]])
    assert b"values forwards" in subprocess.run(finding.reproduce, shell=True, capture_output=True).stdout


def test_a_sample_of_a_large_input_still_has_repeated_keys():
    lines = [f"key{n // 2}\t{n}\n" for n in range(1_500_000)]
    random.Random(0).shuffle(lines)
    write({"in": "".join(lines)})
    report = api.check_job(FIXTURES / "check" / "first-value" / "faulty", "in")
    assert [finding.fault for finding in report.findings] == ["first-value"]
    assert report.tried[0].lines <= 1500


@pytest.mark.parametrize(
    ("more", "code", "words"),
    [
        ([], 1, '"fault": "global-result"'),
        (["-numReduceTasks", "1", "-output", "out"], 0, '"sound": true'),
        (["-maper", "x"], 2, "-maper"),
    ],
)
def test_a_streaming_argument_list(more, code, words):
    write({"in": "a\nb\nc\nd\n"})
    arguments = "-D", "a=b", "-input", "in", "-mapper", "cat", "-reducer", "wc -l", *more
    done = streamkit("check", *arguments, "--json", code=code)
    assert words in done.stdout.decode() + done.stderr
    assert os.listdir() == ["in"]


def test_a_job_that_fails_outright_is_a_finding():
    write({"job/job.toml": '[[step]]\nmapper = "m.py"\n[[step]]', "job/m.py": "1 / 0"})
    assert b"ZeroDivisionError" in streamkit("check", "job", "-", stdin=b"a\n", code=1).stdout


@pytest.mark.parametrize(
    ("job", "text", "faults"),
    [
        ("combiner-result.mean", "a\t3\nb\t5\na\t10\nc\t7\nb\t1\nd\t9\na\t2\ne\t4\nc\t8\nf\t6\n", ["combiner-result"]),
        ("first-value", "a\t0.01\na\t0.02\n", ["first-value"]),
        ("empty-split", "a\t1\n\n\n\n\n", ["empty-split"]),
    ],
)
def test_a_fault_is_found_on_a_tiny_input(job, text, faults):
    assert [
        finding.fault for finding in api.check_job(FIXTURES / "check" / job / "faulty", text=text).findings
    ] == faults


def test_no_input_is_a_usage_error():
    assert "nothing to check" in streamkit("check", "wordcount", "-", code=2).stderr
    assert "does not exist" in streamkit("check", "wordcount", "nothing", code=2).stderr


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a\t0.30000000000000004", "a\t0.3", True),
        ("1 2.35", "1 2.34", True),
        ("x 1e-17", "x 0", True),
        ("12345.6", "12345.7", True),
        ("2.5", "2.6", False),
        ("1000000000000001", "1000000000000002", False),
        ("1700000000.123456", "1700000001.123456", False),
        ("a 1.0", "b 1.0", False),
    ],
)
def test_rounding_is_tolerated_and_no_more(one, other, same):
    assert (difference([one.encode()], [other.encode()]) == ([], [])) == same
