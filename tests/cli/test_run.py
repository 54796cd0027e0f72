"""The commands `run`, `new` and `jobs`."""

import subprocess

import pytest

from tests.support import FIXTURES, parts, shell, streamkit, write


@pytest.mark.parametrize("name", ["a,b [1] {x}*.txt", "café $x"])
def test_a_file_name_means_itself(name):
    write({f"{name}/{name}": "x\n", f"job {name}/mapper.py": "print(input())"})
    streamkit("run", f"job {name}", f"{name}/{name}", "-o", f"out {name}")
    assert parts(f"out {name}") == [b"x\n"]


def test_stops_quietly_under_head():
    write({"in": "a\t1\n" * 1_000_000})
    done = subprocess.run(
        "streamkit run key_filter <(cat in) | head -1", shell=True, executable="bash", capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"a\t1\n", b"")


def test_a_new_job_runs_and_its_test_passes():
    streamkit("new", "my job")
    assert b"be\t2\n" in streamkit("run", "my job", "my job/sample.txt").stdout
    assert b"3 passed" in shell("pytest -p no:cacheprovider 'my job'")
    assert "already exists" in streamkit("new", "my job", code=2).stderr


def test_jobs_lists_every_bundled_job():
    listed = [line.split()[0] for line in streamkit("jobs").stdout.decode().splitlines()]
    assert listed == sorted(path.name for path in (FIXTURES.parent / "jobs").iterdir())


def test_text_that_starts_like_avro_is_printed():
    assert streamkit("run", "wordcount", "-", stdin=b"Obj\x01x\n").stdout == b"Obj\x01x\t1\n"
