"""What is in a task's folder: siblings, archives, what is not shipped, and what a task leaves there."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.process.siblings import LANGUAGES, SIBLINGS, write_sibling_job
from tests.support import ROOT, parts, shell, streaming, streamkit, tar_of, write

IO = "-input in -output out -numReduceTasks 0"
DRY_RUN = "submit", "job", "in", "-o", "out", "--dry-run"


def test_siblings_lie_beside_a_job_folders_scripts():
    expected = write_sibling_job()
    done = streamkit("run", "job", "in")
    assert (done.stdout, "warning" in done.stderr) == (expected, False)


@pytest.mark.parametrize("program", LANGUAGES)
def test_streaming_explains_why_a_sibling_is_not_found(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    name, source = LANGUAGES[program]
    name, source = Path(name).name, source.replace(".parent.parent", ".parent")
    files = SIBLINGS | {name: source}
    write(files | {"in": "x\n"})
    shipped = ",".join(each.partition("/")[0] for each in files)
    log = streaming(f"-files {shipped} {IO} -mapper '{program} {name}'", code=1).stderr
    assert f"add app to -files, and call the script as app/{name}" in log
    write({f"app/{each}": text for each, text in files.items()})
    streaming(f"-files app {IO} -mapper '{program} app/{name}'")
    assert parts() == [b"red\t\n"]


@pytest.mark.parametrize("command", ["{}/bin/m", "cat - {}/bin/m"])
def test_an_archives_top_folder_is_named(command):
    write({"in": "x\n", "e.tar": tar_of({"./top/bin/m": b"#!/bin/sh\ncat\n"})})
    log = streaming(f"-archives e.tar#env {IO} -mapper '{command.format('env')}'", code=1).stderr
    assert "write env/top/bin/m" in log
    streaming(f"-archives e.tar#env {IO} -mapper '{command.format('env/top')}'")
    assert parts()[0].startswith(b"x\t\n")


def test_only_links_that_leave_an_archive_are_warned_of():
    write({"in": "x\n", "d/a": ""})
    shell("ln -s ../d/a d/near; tar cf near.tar d; ln -s ../../a d/far; tar cf far.tar d")
    log = streaming(f"-archives near.tar,far.tar {IO} -mapper cat").stderr
    assert "In far.tar, d/far is a link to ../../a" in log
    assert "near.tar" not in log


def test_streaming_warns_of_paths_that_only_this_machine_has():
    write({"in": "x\n", "m.sh": "cat", "venv/pyvenv.cfg": "", "venv/bin/python": "#!/bin/sh\ncat"})
    line = f"-D streamkit.overwrite=true {IO} -mapper"
    assert "-archives env.tgz#env, and call env/bin/python" in streaming(f"{line} venv/bin/python").stderr
    assert "m.sh, which is not shipped" in streaming(f"{line} '/bin/sh {Path.cwd()}/m.sh'").stderr
    assert "not shipped" not in streaming(f"-jt local {line} venv/bin/python").stderr
    write({"own.sh": f"#!{Path.cwd()}/venv/bin/python"})
    assert "in its #! line, which is not shipped" in streaming(f"-files own.sh {line} own.sh").stderr
    shell("tar czf env.tgz -C venv .")
    assert "warning" not in streaming(f"-archives env.tgz#env {line} env/bin/python").stderr


def test_submit_looks_for_the_interpreter_among_what_ships():
    write({"job/mapper.py": "", "e.tar": tar_of({"venv/bin/python": b""}), "own/python": ""})
    assert "which is not shipped" in streamkit(*DRY_RUN, "--python", "venv/bin/python", code=2).stderr
    assert "only on nodes that have" in streamkit(*DRY_RUN, "--python", Path.cwd() / "own/python").stderr
    packed = *DRY_RUN, "--archive", "e.tar#env", "--python"
    assert "write env/venv/bin/python" in streamkit(*packed, "env/bin/python", code=2).stderr
    assert "warning" not in streamkit(*packed, "env/venv/bin/python").stderr


def test_a_venv_in_the_jobs_folder_does_not_ship_with_its_python():
    write({"job/job.toml": "mapper = 'venv/bin/python'", "job/venv/pyvenv.cfg": "", "in": "x\n"})
    write({"job/venv/bin/python": "#!/bin/sh\ncat"})
    assert "not the packages of venv" in streamkit("run", "job", "in").stderr


def test_the_start_script_replaces_links_only_in_a_container():
    write({"cache/m.sh": "#!/bin/sh\nreadlink -f $0"})
    for folder, home in (("container_1", "container_1"), ("mine", "cache")):
        Path(folder).mkdir()
        Path(folder, "m.sh").symlink_to("../cache/m.sh")
        variables = {"CONTAINER_ID": "container_1", "STREAMKIT_CODE": "m.sh", "PATH": "/usr/bin:/bin"}
        said = subprocess.check_output(["sh", ROOT / "streamkit/cluster/start.sh", "m.sh"], cwd=folder, env=variables)
        assert said.endswith(f"/{home}/m.sh\n".encode())


def test_a_file_that_is_about_to_vanish_is_named_once():
    write({"in/a": "x\n", "in/b": "y\n", "job/mapper.sh": "mkdir r; cat > r/$mapreduce_task_id.csv"})
    assert len(re.findall(r"wrote r/task_\w+\.csv", streamkit("run", "job", "in").stderr)) == 1
    write({"job/mapper.sh": 'cat > "$(dirname "$(readlink -f "$0")")/beside.csv"'})
    assert "wrote beside.csv" in streamkit("run", "job", "in").stderr
    kept = 'cat > "${mapreduce_task_output_dir#file:}/$mapreduce_task_id.csv"'
    write({"job/mapper.sh": f"mkdir __pycache__; touch __pycache__/a $TMPDIR/b; {kept}"})
    assert "warning" not in streamkit("run", "job", "in", "-o", "out").stderr
    assert sorted(path.read_text() for path in Path("out").glob("*.csv")) == ["x\n", "y\n"]


def test_the_shipped_size_includes_the_library():
    write({"job/mapper.py": "import streamkit.task"})
    size = re.search(r"streamkit-task.zip \(([\d.]+) [kK]i?B\)", streamkit(*DRY_RUN).stderr)
    assert float(size[1]) >= (ROOT / "streamkit/task.py").stat().st_size / 1024


def test_a_folder_that_would_ignore_its_mapper_function_is_refused():
    write({"job/job.toml": "", "job/up.py": "def mapper(lines):\n    return map(str.upper, lines)", "in": "x\n"})
    write({"job/job.toml": re.search(r'mapper = "up\S+', streamkit("run", "job", "in", code=2).stderr)[0]})
    assert streamkit("run", "job", "in").stdout == b"X\n"
    write({"job/job.toml": 'mapper = ""'})
    assert streamkit("run", "job", "in").stdout == b"x\n"
