"""What a run may replace, and what it must leave alone."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from tests.support import parts, streaming, streamkit, write


def test_overwrite_swaps_only_after_success():
    write({"in": "new\n", "out/part-00000": "old\n", "out/part-00001": "", "out/_SUCCESS": ""})
    log = streaming("-D streamkit.overwrite=true -input in -output out -mapper false", code=1).stderr
    assert "`false` exited with code 1" in log
    assert parts() == [b"old\n", b""]
    streaming("-D streamkit.overwrite=true -input in -output out -mapper cat")
    assert parts() == [b"new\t\n"]
    assert sorted(os.listdir()) == ["in", "out"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("job in -o notes", "it holds thesis.txt"),
        ("job in -o in", "holds the input"),
        ("job in -o notes/thesis.txt", "it is a file"),
        ("job old -o old", "holds the input"),
        ("job link/part-00000 -o old", "holds the input"),
        ("job old -o link", "holds the input"),
        ("job in -o job", "holds the job"),
        ("job in -o .", "holds the current folder"),
    ],
)
def test_overwrite_refuses(arguments, message):
    write({"in": "", "job/mapper.sh": "cat", "notes/thesis.txt": "", "notes/_SUCCESS": "", "old/part-00000": "old\n"})
    os.symlink("old", "link")
    before = sorted(Path().rglob("*"))
    assert message in streamkit("run", *arguments.split(), "--overwrite", code=5).stderr
    assert sorted(Path().rglob("*")) == before


def test_overwrite_spares_what_a_job_links_to():
    write({"in": "", "job/job.toml": 'files = ["table"]', "old/part-00000": "old\n"})
    os.symlink("../old/part-00000", "job/table")
    assert "holds a file of the job" in streamkit("run", "job", "in", "-o", "old", "--overwrite", code=5).stderr


@pytest.mark.parametrize("name", ["part-00000.bak", "part-00000.gz", "part-202401", "part-00001/notes", "_SUCCESS/x"])
def test_overwrite_spares_what_only_looks_like_a_part(name):
    write({"in": "a\n", "out/part-00000": "old\n", f"out/{name}": "precious"})
    assert "not just a job's output" in streamkit("run", "grep", "in", "-o", "out", "--overwrite", code=5).stderr
    assert Path("out", name).read_text() == "precious"


def test_overwrite_keeps_the_folders_mode_and_passes_over_finder_files():
    write({"in": "a\n", "out/part-00000": "old\n", "out/.DS_Store": "", "out/.part-00000.crc": ""})
    os.chmod("out", 0o2750)
    streamkit("run", "wordcount", "in", "-o", "out/", "--overwrite")
    assert (parts(), stat.S_IMODE(os.stat("out").st_mode)) == ([b"a\t1\n"], 0o2750)


def with_mount(mount, command):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("this machine gives no mount namespace")
    return subprocess.run(["unshare", "-Urm", "sh", "-c", f"{mount} && {command}"], capture_output=True, text=True)


@pytest.mark.parametrize("mount", ["mount -t tmpfs none out", "mount --bind other out"])
def test_a_mount_point_is_refused_before_the_job_runs(mount):
    write({"in": "a\n", "job/mapper.sh": f"touch {os.getcwd()}/ran", "out/_SUCCESS": "", "other/_SUCCESS": ""})
    assert "it is a mount point" in with_mount(mount, "streamkit run job in -o out --overwrite").stderr
    assert not os.path.exists("ran")


def test_an_input_is_known_under_another_name():
    write({"data/old/part-00000": "a\n", "alias/x": ""})
    done = with_mount("mount --bind data alias", "streamkit run wordcount alias/old -o data/old --overwrite")
    assert "holds the input" in done.stderr


@pytest.mark.parametrize("command", ["run job in -o out", "streaming -input in -output out -mapper job/mapper.sh"])
def test_a_result_that_cannot_be_published_is_kept(command):
    write({"in": "a\t1\n", "job/mapper.sh": f"#!/bin/sh\ncat; mkdir {os.getcwd()}/out; touch {os.getcwd()}/out/mine"})
    kept = streamkit(*command.split(), code=5).stderr.rpartition("is kept in ")[2].rstrip(".\n")
    assert (parts(kept), os.listdir("out")) == ([b"a\t1\n"], ["mine"])


@pytest.mark.parametrize(
    "command",
    [
        "run wordcount page.html --report page.html",
        "run wordcount . --report ./page.html",
        "run wordcount - --report page.html < page.html",
        "streaming -D streamkit.report=page.html -input page.html -output out",
    ],
)
def test_a_report_never_replaces_an_input(command):
    write({"page.html": "<p>precious</p>"})
    assert (
        "which the job reads"
        in subprocess.run(f"streamkit {command}", shell=True, capture_output=True, text=True).stderr
    )
    assert Path("page.html").read_text() == "<p>precious</p>"


def test_a_report_does_not_replace_data():
    write({"in": "a\n"})
    assert "not an HTML page" in streamkit("run", "wordcount", "in", "--report", "in", code=2).stderr
    assert Path("in").read_text() == "a\n"
