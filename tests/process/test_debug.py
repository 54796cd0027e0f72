"""`run --debug`, as a user at a terminal sees it."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import parts, streamkit, write

MAPPER = """\
#!/usr/bin/env python3
import sys
for line in sys.stdin:
    word = line.strip()
    if word == "b":
        STOP
    print(word + "\\t1")
"""
RECORDS = b"a\t1\nb\t1\nc\t1\n"
PYTHONS = [sys.executable, *sorted(map(str, Path.home().glob(".pyenv/versions/3.*/bin/python")))]
IN_A_SESSION = "import os, sys; os.login_tty(0); os.execvp('sh', ['sh', '-c', sys.argv[1]])"


def at_terminal(command, *answers, code=0):
    """Run a shell command, type one answer at each prompt, and return all that the terminal showed."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen([sys.executable, "-c", IN_A_SESSION, f"exec {command}"], stdin=theirs)
    os.close(theirs)
    shown, typed = b"", 0
    try:
        with suppress(OSError):  # Linux ends a terminal with EIO.
            while select.select([ours], [], [], 60)[0] and (chunk := os.read(ours, 4096)):
                shown += chunk
                if shown.count(b"(Pdb) ") > typed:
                    assert typed < len(answers), shown.decode()
                    os.write(ours, answers[typed].encode())
                    typed += 1
        assert (process.wait(10), typed) == (code, len(answers)), shown.decode()
    finally:
        process.kill()
        os.close(ours)
    assert not os.listdir(os.environ["TMPDIR"])
    return shown.decode()


def job(stop="breakpoint()"):
    write({"job/mapper.py": MAPPER.replace("STOP", stop), "in": "a\nb\nc\n"})


@pytest.mark.parametrize("python", PYTHONS)
def test_the_prompt_leaves_the_records_alone(python):
    job()
    answers = "print(word * 3)\n", "p print(word * 4)\n", "n\n", "c\n"
    shown = at_terminal(f"streamkit run job - --debug --python {python} <in >result", *answers)
    assert "bbb\r\n" in shown and "bbbb\r\n" in shown and f"> {Path('job/mapper.py').resolve()}(" in shown
    assert Path("result").read_bytes() == RECORDS


@pytest.mark.parametrize(
    "python", sorted({PYTHONS[0], *(each for each in PYTHONS if "/3.6" in each or "/3.13" in each)})
)
def test_an_exception_opens_the_prompt_once(python):
    job(f"print(file=open({os.path.abspath('runs')!r}, 'a')); raise ValueError('\\x1b[2J')")
    shown = at_terminal(f"streamkit run job in --debug --python {python}", "p word * 3\n", "c\n", code=1)
    assert "'bbb'" in shown and f'File "{Path("job/mapper.py").resolve()}", line 6' in shown
    assert "\x1b" not in shown and Path("runs").read_text() == "\n"


@pytest.mark.parametrize(("keys", "code"), [("q\n", 1), ("\x04", 1), ("\x03", -signal.SIGINT)])
def test_leaving_ends_the_job(keys, code):
    job()
    tolerant = "-D mapreduce.map.failures.maxpercent=100"
    shown = at_terminal(f"streamkit run job in in -o out --debug {tolerant}", keys, code=code)
    assert "Traceback" not in shown and sorted(os.listdir()) == ["in", "job"]


def test_streaming_stops_in_every_role_and_keeps_the_users_sitecustomize():
    job("import builtins, pdb; word = builtins.MINE; pdb.set_trace()")
    write({"site/sitecustomize.py": "import builtins; builtins.MINE = 'bee'"})
    write({"r.py": "#!/usr/bin/env python3\nimport sys\nbreakpoint()\nsys.stdout.write(sys.stdin.read())\n"})
    shown = at_terminal(
        "streamkit streaming -D streamkit.debug=true -D mapreduce.task.timeout=200 -files job/mapper.py,r.py -input in "
        f"-output out -mapper mapper.py -combiner r.py -reducer r.py -cmdenv PYTHONPATH={Path('site').resolve()}",
        "import time; time.sleep(0.6)\n",
        *["c\n"] * 3,
    )
    assert all(f"Debugging the {role}" in shown for role in ("mapper", "combiner", "reducer"))
    assert parts() == [RECORDS.replace(b"b", b"bee")]


def test_the_split_trial_does_not_stop_and_still_passes():
    write({"job/mapper.py": "import sys\nbreakpoint()\nfor line in sys.stdin: print(line[0])\n"})
    write({"in": ("a" * 999 + "\n") * 3000})
    streamkit("run", "job", "in", "-o", "plain", env=os.environ | {"PYTHONBREAKPOINT": "0"})
    at_terminal("streamkit run job in -o out --debug", *["c\n"] * len(parts("plain")))
    assert len(parts()) > 1 and parts() == parts("plain")


def test_each_combiner_runs_once_for_each_partition():
    write({f"in/{name}": "".join(f"{n}\t1\n" for n in range(400)) for name in "abc"})
    write({"c.sh": "cat; echo >> " + os.path.abspath("starts")})
    at_terminal(
        "streamkit streaming -D streamkit.debug=true -files c.sh -input in -output out "
        "-mapper cat -combiner 'sh c.sh' -reducer cat -numReduceTasks 22"
    )
    assert len(Path("starts").read_text()) == 3 * 22


def test_function_tasks_stop_in_the_users_file():
    steps = """\
def clean(lines):
    for line in lines:
        breakpoint()
        yield line, 1

def fail(lines):
    for line in lines:
        yield 1 / 0, line
"""
    toml = '[[step]]\nname = "a"\nmapper = "steps.py:clean"\n[[step]]\nname = "b"\nmapper = "steps.py:fail"\n'
    write({"job/steps.py": steps, "job/job.toml": toml, "in": "a\n"})
    shown = at_terminal("streamkit run job in --debug", "print(line * 3)\n", "c\n", "p line\n", "c\n", code=1)
    assert "aaa" in shown and "'a\\t1'" in shown and f"> {Path('job/steps.py').resolve()}(8)fail()" in shown


def test_a_library_script_stops_and_imports_its_own_module():
    script = """\
from code import VALUE
from streamkit.task import run_mapper

def mapper(lines):
    for line in lines:
        breakpoint()
        yield line, VALUE

run_mapper(mapper)
"""
    write({"job/mapper.py": script, "job/code.py": "VALUE = 7", "in": "a\n"})
    assert "aaa" in at_terminal("streamkit run job in -o out --debug", "print(line * 3)\n", "c\n")
    assert parts() == [b"a\t7\n"]


def test_it_needs_a_terminal_and_check_ignores_it():
    job("pass")
    assert "needs a terminal" in streamkit("run", "job", "in", "--debug", code=2).stderr
    streamkit("check", "job", "in", "-D", "streamkit.debug=true")
