"""--overwrite and --resume."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support import FIXTURES, parts, streaming, streamkit, write


def test_overwrite_swaps_only_after_success():
    write({"in": "new\n", "out/part-00000": "old\n", "out/part-00001": "", "out/_SUCCESS": ""})
    streaming("-D streamkit.overwrite=true -input in -output out -mapper false", code=1)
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


def logged_job(**more):
    log = f"{os.getcwd()}/log"
    write(
        {
            "in": "x\n",
            "job/job.toml": '[[step]]\nname = "a"\nmapper = "a.py"\n[[step]]\nname = "b"\nmapper = "b.py"',
            "job/helper.py": f"def log(name):\n    open({log!r}, 'a').write(name)",
            "job/a.py": "import helper\nhelper.log('a')\nprint(input() + 'a')",
            "job/b.py": "raise SystemExit(1)",
        }
        | more
    )
    assert "--resume" in streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1).stderr
    write({"job/b.py": "print(input() + 'b')"})


@pytest.mark.parametrize(
    ("change", "options", "log"),
    [
        ({}, ["--resume", "-j", "1"], "a"),
        ({}, [], "aa"),
        ({"in": "x\n"}, ["--resume"], "aa"),
        ({"job/other.py": ""}, ["--resume"], "aa"),
        ({"job/a.py": "import helper\nhelper.log('A')\nprint(input() + 'a')"}, ["--resume"], "aA"),
        ({}, ["--resume", "-D", "X=1"], "aa"),
    ],
)
def test_resume_skips_a_step_only_if_nothing_of_it_changed(change, options, log):
    logged_job()
    write(change)
    streamkit("run", "job", "in", "-o", "out", *options)
    assert (parts(), Path("log").read_text()) == ([b"xab\n"], log)
    assert sorted(os.listdir()) == ["in", "job", "log", "out"]


def test_a_script_that_an_earlier_step_imports_counts_as_its_own():
    logged_job(**{"job/a.py": "import helper\nhelper.log('a')\nprint('xa')\nif False:\n    import b"})
    assert "Step a runs again" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr


def test_a_loop_resumes_at_its_round():
    script = f"read n; [ $n != 2 -o -e {os.getcwd()}/mended ] || exit 1; echo $n >> {os.getcwd()}/log; echo $((n + 1))"
    write({"in": "0\n", "job/job.toml": "rounds = 4", "job/mapper.sh": script})
    streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1)
    write({"mended": ""})
    streamkit("run", "job", "in", "-o", "out", "--resume")
    assert (parts(), Path("log").read_text()) == ([b"4\n"], "0\n1\n2\n3\n")


def test_state_of_version_1_still_opens():
    logged_job()
    state = Path(".out.steps/state.json")
    fingerprint = json.loads(state.read_text())["steps"]["a"]["fingerprint"]
    shutil.copyfile(FIXTURES / "resume" / "state-1.json", state)
    state.write_text(state.read_text().replace("FINGERPRINT", fingerprint))
    assert "kept, counter: 7" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr
