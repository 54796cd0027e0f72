"""The Python API: its errors, and how it lives inside another program."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import streamkit as api
from tests.support import write, write_job


def python(source):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_api_raises_with_the_scripts_own_error():
    write_job("", mapper="echo out of cheese >&2; exit 3")
    with pytest.raises(api.JobFailed, match="out of cheese") as raised:
        api.run(Path("job"), text="a\n")
    assert raised.value.failure.exit_code == 3


@pytest.mark.parametrize(
    ("call", "message"), [("run()", "exited with code 3"), ("Thread(target=run).start()", "SIGCHLD")]
)
def test_a_caller_that_ignores_sigchld_hides_no_failure(call, message):
    write({"job/mapper.sh": "cat; exit 3"})
    assert message in python(
        "import signal, streamkit\nfrom threading import Thread, enumerate\n"
        "signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "def run():\n  try: streamkit.run('job', text='a')\n  except streamkit.StreamkitError as error: print(error)\n"
        f"{call}\nfor thread in enumerate()[1:]: thread.join()"
    )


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
