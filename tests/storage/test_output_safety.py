"""--overwrite and --resume."""

import os
import shutil
import stat
import subprocess
import time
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
            "job/b.py": f"open({os.path.abspath('mended')!r})\nprint(input() + 'b')",
        }
        | more
    )
    assert "--resume" in streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1).stderr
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
    streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1)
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
    streamkit("run", "job", "in", "-o", "out", "--no-bisect", code=1)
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
    streamkit(*run, "-D", "V=mine", code=1)
    with subprocess.Popen(["streamkit", *run, "-D", "V=mine", "--resume"], env=os.environ | {"WAIT": "1"}) as resumed:
        try:
            while not os.path.exists("waiting") and resumed.poll() is None:
                time.sleep(0.02)
            assert "Another run is using" in streamkit(*run, "-D", "V=mine", "--resume", code=5).stderr
            assert "could not be kept" in streamkit(*run, "-D", "V=theirs", code=1).stderr
        finally:
            write({"go": ""})
    assert (resumed.returncode, b"".join(parts())) == (0, b"mine\n")


def test_steps_that_read_the_same_input_read_one_version_of_it():
    steps = '[[step]]\nname = "a"\nmapper = "cat"\nreducer = "a.sh"\n[[step]]\ninputs = ["a", "$input"]'
    write({"in": "old\n", "job/job.toml": steps, "job/a.sh": f"cat; echo new > {os.getcwd()}/in"})
    assert "changed while the job ran" in streamkit("run", "job", "in", code=1).stderr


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


def test_the_kept_steps_folder_loses_only_what_a_run_put_there():
    logged_job()
    assert "among the kept steps" in streamkit("run", "job", ".out.steps/a", "-o", "out", code=5).stderr
    write({".out.steps/notes": "mine"})
    streamkit("run", "job", "in", "-o", "out")
    assert os.listdir(".out.steps") == ["notes"]
