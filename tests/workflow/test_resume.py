"""--resume, and the steps that a failed run keeps for it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import FIXTURES, parts, streamkit, wait_until, write


def logged_job(**more):
    log = f"{os.getcwd()}/log"
    write(
        {
            "in": "x\n",
            "job/job.toml": '[[step]]\nname = "a"\nmapper = "a.py"\n[[step]]\nname = "b"\nmapper = "b.py"',
            "job/helper.py": f"def log(name):\n    open({log!r}, 'a').write(name)",
            "job/a.py": "import helper\nhelper.log('a')\nprint(input() + 'a')",
            "job/b.py": f"open({os.path.abspath('mended')!r})\nprint(input() + 'b')",
        }
        | more
    )
    message = streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1).stderr
    assert "b.py` exited with code 1" in message
    assert "--resume" in message
    write({"mended": ""})


@pytest.mark.parametrize(
    ("change", "options", "log"),
    [
        ({}, ["--resume", "-j", "1"], "a"),
        ({}, [], "aa"),
        ({"in": "x\n"}, ["--resume"], "aa"),
        ({"job/other.py": ""}, ["--resume"], "aa"),
        ({"job/a.py": "import helper\nhelper.log('A')\nprint(input() + 'a')"}, ["--resume"], "aA"),
        ({"job/b.py": "print(input() + 'b')"}, ["--resume"], "aa"),
        ({".out.steps/a/part-00000": "ya\n"}, ["--resume"], "aa"),
        ({".out.steps/a/part-00001": "ya\n"}, ["--resume"], "aa"),
        ({}, ["--resume", "-D", "X=1"], "aa"),
    ],
)
def test_resume_skips_a_step_only_if_nothing_of_it_changed(change, options, log):
    logged_job()
    write(change)
    streamkit("run", "job", "in", "-o", "out", *options)
    assert (parts(), Path("log").read_text()) == ([b"xab\n"], log)
    assert sorted(os.listdir()) == ["in", "job", "log", "mended", "out"]


def test_a_loop_resumes_at_its_round():
    script = f"read n; [ $n != 2 -o -e {os.getcwd()}/mended ] || exit 1; echo $n >> {os.getcwd()}/log; echo $((n + 1))"
    write({"in": "0\n", "job/job.toml": "rounds = 4", "job/mapper.sh": script})
    assert "mapper.sh` exited with code 1" in streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1).stderr
    write({"mended": ""})
    streamkit("run", "job", "in", "-o", "out", "--resume")
    assert (parts(), Path("log").read_text()) == ([b"4\n"], "0\n1\n2\n3\n")


def test_state_of_version_1_opens_and_its_unverifiable_steps_run_again():
    logged_job()
    shutil.copyfile(FIXTURES / "resume" / "state-1.json", ".out.steps/state.json")
    assert "an earlier streamkit kept it" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr
    assert (parts(), Path("log").read_text()) == ([b"xab\n"], "aa")


@pytest.mark.parametrize("state", ["{}", "[]", "{", '{"version": 2, "steps": {"a": {}}}', '{"version": "2"}'])
def test_damaged_state_is_named(state):
    logged_job()
    write({".out.steps/state.json": state})
    assert "is damaged" in streamkit("run", "job", "in", "-o", "out", "--resume", code=2).stderr


def test_a_kept_part_that_was_removed_is_made_again():
    logged_job()
    os.remove(".out.steps/a/part-00000")
    assert "kept parts have changed" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr
    assert parts() == [b"xab\n"]


def gated_job(first_step, files):
    """A job whose last step fails until the file `open` is there. It is run once."""
    gate = f"test -e {os.getcwd()}/open && cat"
    write({"in": "x\n", "job/job.toml": f'{first_step}\n[[step]]\nmapper = "gate.sh"', "job/gate.sh": gate} | files)
    assert "gate.sh` exited with code 1" in streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1).stderr
    write({"open": ""})


@pytest.mark.parametrize(
    "step",
    [
        '[[step]]\nmapper = "HERE/tool"',
        "[[step]]\nmapper = \"sh -c 'cat | HERE/tool'\"",
        '[[step]]\nmapper = "tool"',
        '[[step]]\nmapper = "sh -c $TOOL"\nenv = { TOOL = "HERE/tool" }',
        'files = ["data"]\n[[step]]\nmapper = "sh data/linked/tool"',
    ],
)
def test_resume_sees_an_edit_wherever_the_script_lies(step, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.getcwd()}/bin:{os.environ['PATH']}")
    os.makedirs("job/data")
    os.symlink(os.path.abspath("bin"), "job/data/linked")
    gated_job(step.replace("HERE", os.path.abspath("bin")), {"bin/tool": "#!/bin/sh\necho old"})
    write({"bin/tool": "#!/bin/sh\necho new"})
    streamkit("run", "job", "in", "-o", "out", "--resume")
    assert parts() == [b"new\n"]


def test_an_edit_during_the_run_reaches_no_task():
    edit = f"cat; echo 'echo edited' > {os.getcwd()}/job/b.sh"
    gated_job('[[step]]\nmapper = "a.sh"\n[[step]]\nmapper = "b.sh"', {"job/a.sh": edit, "job/b.sh": "echo original"})
    write({"job/b.sh": "echo original"})
    assert "kept from the last run" in streamkit("run", "job", "in", "-o", "out", "--resume").stderr
    assert parts() == [b"original\n"]


def test_another_run_cannot_take_or_replace_steps_that_are_in_use():
    here = os.getcwd()
    wait = f'[ -n "$WAIT" ] || exit 1; touch {here}/waiting; until [ -e {here}/go ]; do sleep 0.02; done'
    steps = (
        '[[step]]\nname = "a"\nmapper = "a.sh"\n[[step]]\nname = "w"\nmapper = "w.sh"\n[[step]]\ninputs = ["a", "w"]'
    )
    write({"in": "x\n", "job/job.toml": steps, "job/a.sh": "echo $V", "job/w.sh": wait})
    run = ["run", "job", "in", "-o", "out", "--no-bisect"]
    assert "w.sh` exited with code 1" in streamkit(*run, "-D", "V=mine", code=1).stderr
    with subprocess.Popen(["streamkit", *run, "-D", "V=mine", "--resume"], env=os.environ | {"WAIT": "1"}) as resumed:
        try:
            wait_until(lambda: os.path.exists("waiting") or resumed.poll() is not None)
            assert "Another run is using" in streamkit(*run, "-D", "V=mine", "--resume", code=5).stderr
            assert "could not be kept" in streamkit(*run, "-D", "V=theirs", code=1).stderr
        finally:
            write({"go": ""})
    assert (resumed.returncode, b"".join(parts())) == (0, b"mine\n")


def test_the_kept_steps_folder_loses_only_what_a_run_put_there():
    logged_job()
    assert "among the kept steps" in streamkit("run", "job", ".out.steps/a", "-o", "out", code=5).stderr
    write({".out.steps/notes": "mine"})
    streamkit("run", "job", "in", "-o", "out")
    assert os.listdir(".out.steps") == ["notes"]
