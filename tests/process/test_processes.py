"""Whatever a parent, a caller or a script's children do, exit codes are seen and every wait ends."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import streamkit as api
from tests.support import parts, shell, streaming, streamkit, write

REGEX = "-D mapreduce.mapper.regex=(a+)+b -input in -output out -mapper org.apache.hadoop.mapred.lib.RegexMapper"


def python(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_inherited_sigchld_of_ignore_hides_no_failure():
    write({"job/mapper.sh": "cat; exit 3", "in": "a\n"})
    assert b"exited with code 3" in shell("trap '' CHLD; ! streamkit run job in --no-bisect 2>&1")


@pytest.mark.parametrize(
    ("call", "message"), [("run()", "exited with code 3"), ("Thread(target=run).start()", "SIGCHLD")]
)
def test_nor_does_a_caller_that_ignores_it(call, message):
    write({"job/mapper.sh": "cat; exit 3"})
    assert message in python(
        "import signal, streamkit\nfrom threading import Thread, enumerate\n"
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "def run():\n  try: streamkit.run('job', text='a')\n  except streamkit.StreamkitError as error: print(error)\n"
        f"{call}\nfor thread in enumerate()[1:]: thread.join()"
    )


@pytest.mark.parametrize(("redirection", "code"), [(">/dev/null", 0), ("2>/dev/null", 1)])
def test_a_child_that_escapes_with_a_pipe_does_not_hold_up_the_job(redirection, code):
    escape = (
        f"import os, time; os.setsid(); open({os.path.abspath('pid')!r}, 'w').write(str(os.getpid())); time.sleep(900)"
    )
    mapper = f'cat; env -i {sys.executable} -c "{escape}" {redirection} &\n'
    mapper += f"until [ -s {os.getcwd()}/pid ]; do sleep 0.02; done"
    write({"job/mapper.sh": mapper, "in": "a\n"})
    try:
        options = "-D mapreduce.task.timeout=3000 -D mapreduce.map.maxattempts=1"
        done = streamkit("run", "job", "in", *options.split(), code=code)
        assert "timed out" in done.stderr if code else done.stdout == b"a\n"
    finally:
        with suppress(ProcessLookupError):
            os.kill(int(Path("pid").read_text()), signal.SIGKILL)


def test_a_fork_in_the_caller_holds_no_pipe():
    here = os.getcwd()
    write({"job/mapper.sh": f"touch {here}/started; until [ -e {here}/forked ]; do sleep 0.02; done; wc -l"})
    write({"job/job.toml": "split = false", "in": "a\n" * 3_000_000})
    printed = python(
        "import multiprocessing, os, threading, time, streamkit\n"
        "job = threading.Thread(target=lambda: print(*streamkit.run('job', 'in').lines()))\njob.start()\n"
        "while not os.path.exists('started'): time.sleep(0.01)\n"
        "with multiprocessing.get_context('fork').Pool(1):\n  open('forked', 'w').close()\n  job.join()"
    )
    assert printed.split() == ["3000000"]


def test_a_pattern_that_backtracks_is_timed_out():
    write({"in": "a" * 60})
    assert (
        "backtracked"
        in streaming(f"-D mapreduce.task.timeout=1000 -D mapreduce.map.maxattempts=1 {REGEX}", code=1).stderr
    )


def test_and_yields_to_sigterm():
    write({"in": "a" * 60})
    with subprocess.Popen(["streamkit", "streaming", *REGEX.split()], stderr=subprocess.PIPE) as runner:
        assert b"1 map" in runner.stderr.readline()
        time.sleep(0.5)
        runner.terminate()
        assert runner.wait(60) == -signal.SIGTERM


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_an_interrupt_at_any_moment_leaves_nothing_of_the_api():
    write({"job/mapper.sh": "sleep 600", "in": "a\n"})
    printed = python(
        "import glob, os, signal, streamkit, time\nrun, raised = streamkit.run, []\n"
        "signal.signal(signal.SIGALRM, signal.default_int_handler)\n"
        "for ms in range(1, 40):\n"
        "  try: signal.setitimer(signal.ITIMER_REAL, ms / 2000, 2); run('job', 'in')\n"
        "  except KeyboardInterrupt as error: signal.setitimer(signal.ITIMER_REAL, 0); raised.append(error)\n"
        "def living():\n"
        "  try: pids = [pid for path in glob.glob('/proc/self/task/*/children') for pid in open(path).read().split()]\n"
        "  except OSError: return ['?']\n"
        "  return [pid for pid in pids if open(f'/proc/{pid}/cmdline').read()]\n"
        "deadline = time.time() + 20\n"
        "while living() and time.time() < deadline: time.sleep(0.1)\n"
        "print(len(raised), living(), glob.glob(os.environ['TMPDIR'] + '/streamkit-scratch-*'))"
    )
    assert printed == "39 [] []\n"


def test_a_failure_ends_a_step_that_waits_for_a_slot():
    steps = '[[step]]\nmapper = "sleep 600"\n[[step]]\ninputs = ["$input"]\nmapper = "sleep 600"'
    write({"job/job.toml": steps, "in": "a\n"})
    options = "-j 1 -D mapreduce.task.timeout=300 -D mapreduce.map.maxattempts=1"
    assert "timed out" in streamkit("run", "job", "in", *options.split(), code=1).stderr


@pytest.mark.parametrize("call", ["breakpoint()", "import pdb; pdb.set_trace()"])
@pytest.mark.parametrize("text", ["a\nb\n", "a\nc\n"])
def test_a_debugger_fails_the_job(call, text):
    write({"job/mapper.py": f"{call}\nprint(*open(0))"})
    with pytest.raises(api.JobFailed, match="Fix: Take out the call of breakpoint"):
        api.run("job", text=text)


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&-", ">&- 2>&- <&-"])
def test_a_closed_stream_that_is_not_needed_does_no_harm(closed):
    write({"in": "a\n"})
    shell(f"streamkit run wordcount in -o out {closed}")
    assert parts() == [b"a\t1\n"]


@pytest.mark.parametrize("command", ["run wordcount in >&-", "run wordcount - <&-", "sort <&-", "cat in >&-"])
def test_a_closed_stream_that_is_needed_is_named(command):
    write({"in": "a\n"})
    assert b"is closed" in shell(f"exec 2>&1; ! streamkit {command}")


def test_sort_waits_for_a_non_blocking_stdin():
    start = "import os; os.set_blocking(0, False); os.execvp('streamkit', ['streamkit', 'sort'])"
    assert shell(f'(echo b; sleep 1.5; echo a) | python3 -c "{start}"') == b"a\t\nb\t\n"


def test_windows_is_told_of_wsl():
    source = "import sys, streamkit.cli.main as cli; sys.platform = 'win32'; cli.main()"
    assert b"needs WSL" in subprocess.run([sys.executable, "-c", source], capture_output=True).stderr
