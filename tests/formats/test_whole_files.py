"""`input_format = "files"`, and the feeder that stands in for streamkit's readers on a cluster."""

import hashlib
import os
import random
import subprocess
import sys

import pytest

from streamkit.job.shipping import library_zip
from streamkit.tables.base import Settings
from tests.support import ROOT, parts, streamkit, write, write_job

FILES = {"in/large.gz": random.Random(1).randbytes(2_500_000), "in/lines": b"\xef\xbb\xbfa\r\nb\rc", "in/empty": b""}


def test_each_file_reaches_one_map_unchanged():
    write(FILES)
    write_job('input_format = "files"\nsplit = true', mapper="md5sum | cut -c 1-32")
    assert "3 records in" in streamkit("run", "job", "in", "-o", "out").stderr
    assert parts() == [hashlib.md5(content).hexdigest().encode() + b"\n" for _, content in sorted(FILES.items())]
    assert "No difference found" in streamkit("check", "job", "in").stdout.decode()


@pytest.mark.parametrize(("mapper", "printed"), [("head -c 3", b"a\0b\n"), ("cat", b"a\0b" * 200_000 + b"\n")], ids=len)
def test_a_mapper_may_read_only_the_start_or_be_cat(mapper, printed):
    write({"in.gz": b"a\0b" * 200_000})
    write_job(f'input_format = "files"\nmapper = "{mapper}"')
    assert streamkit("run", "job", "in.gz").stdout == printed


def test_a_dry_run_lists_the_files_and_says_what_the_nodes_need():
    write_job('input_format = "parquet"')
    done = streamkit("submit", "job", "in", "-o", "out", "--hadoop", "nowhere", "--dry-run")
    assert "--archive env.tgz#env --python env/bin/python" in " ".join(done.stderr.split())
    _, listing, job, removal = done.stdout.decode().splitlines()
    assert listing.endswith("-put -f - out.inputs")
    assert "-input out.inputs" in job
    assert "-mapper 'python3 streamkit-feeder.py cat'" in job
    assert removal.endswith("-rm -skipTrash out.inputs")


@pytest.mark.parametrize(
    ("content", "mapper", "code", "said"),
    [
        ("a\n1\n2\n", "cat", 0, "reporter:counter:streamkit,Records fed,2"),
        ("a\n1\n", "cat; exit 3", 3, ""),
        ("b\n1\n", "cat", 1, "in.csv"),
        ("a\n" + "123456789\n" * 100_000, "true", 1, "before it had read its input"),
    ],
    ids=["sound", "mapper fails", "reader fails", "unread"],
)
def test_the_feeder_fails_if_either_side_does(content, mapper, code, said):
    write({"in.csv": content, "library.zip": library_zip()})
    variables = os.environ | {"PYTHONPATH": "library.zip", "streamkit_table": Settings("csv", ("a",)).to_json()}
    command = [sys.executable, ROOT / "streamkit/cluster/feeder.py", "sh", "-c", mapper]
    line = f"file:{os.getcwd()}/in.csv//\n"
    done = subprocess.run(command, input=line, env=variables, capture_output=True, text=True, timeout=60)
    assert done.returncode == code, done.stderr
    assert said in done.stderr
    assert "Traceback" not in done.stderr
