"""What `check` says about `per_key` and `split`."""

import subprocess

import pytest

from streamkit.check.job import check_folder
from streamkit.job.folder import load_job
from streamkit.job.model import Options
from tests.support import streamkit, write, write_job

TEXT = "".join(f"k{n % 120}\t{n * 7 % 11}\n" for n in range(150))
SUM = "awk 'NR > 1 && $1 != key { print key, sum; sum = 0 } { key = $1; sum += $2 } END { if (NR) print key, sum }'"
NOT_PER_KEY = {
    "running total": SUM.replace("; sum = 0", ""),
    "header": f"echo key sum; {SUM}",
    "sorts its output": f"{SUM} | sort -k2,2nr",
    "counter of the whole": f"{SUM}; echo reporter:counter:lists,written,1 >&2",
    "own files": f'{SUM} | tee "${{mapreduce_task_output_dir#file:}}/own-$mapreduce_task_partition"',
}


def check(liberties, text=TEXT):
    write({"in": text})
    return check_folder(load_job("job"), ["in"], Options(), liberties, seed=0)


def suggestions(toml, reducer, text=TEXT):
    write_job(toml, reducer=reducer)
    report = check(["values", "per_key"], text)
    assert report.sound, str(report)
    return report.tried[0].suggestions


@pytest.mark.parametrize("kind", NOT_PER_KEY)
def test_a_false_claim_is_found_and_never_suggested(kind):
    assert suggestions("", NOT_PER_KEY[kind]) == []
    write_job("per_key = true")
    [finding] = check(["per_key"]).findings
    assert finding.fault == "not-per-key"
    assert (finding.one.lines, finding.one.failure) != (finding.other.lines, finding.other.failure)
    again = subprocess.run(finding.reproduce, shell=True, capture_output=True, text=True)
    assert (again.returncode, "Take `per_key` out" in again.stdout) == (1, True), again.stderr


def test_the_lines_that_a_sound_job_lacks_are_named():
    write_job("", mapper="cut -f1,2", reducer=SUM)
    assert b"\n  split = true\n  per_key = true\n" in streamkit("check", "job", "-", stdin=TEXT.encode()).stdout
    write_job("split = false\nper_key = false")
    assert b"all cores" not in streamkit("check", "job", "-", stdin=TEXT.encode()).stdout


def test_a_sample_that_could_show_nothing_suggests_nothing():
    assert suggestions("", "wc -l", "a\t1\na\t2\n") == []
    assert suggestions("reducers = 1", f"{SUM} | sed -n 1,10p", "a\t1\nb\t2\n") == []
    assert suggestions("reducers = 1", SUM) == ["per_key = true"]
