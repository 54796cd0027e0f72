"""A script as a process: what it inherits, and that every wait for it ends."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import streamkit as api
from tests.support import parts, streaming, streamkit, write

IO = "-input in -output out"
REGEX = f"-D mapreduce.mapper.regex=(a+)+b {IO} -mapper org.apache.hadoop.mapred.lib.RegexMapper"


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


@pytest.mark.parametrize("call", ["breakpoint()", "import pdb; pdb.set_trace()"])
@pytest.mark.parametrize("text", ["a\nb\n", "a\nc\n"])
def test_a_debugger_fails_the_job(call, text):
    write({"job/mapper.py": f"{call}\nprint(*open(0))"})
    with pytest.raises(api.JobFailed, match="Fix: Take out the call of breakpoint"):
        api.run("job", text=text)


def test_scripts_do_not_inherit_unbuffered_output(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("MINE", "kept")
    write({"in": "", "m.sh": "echo ${PYTHONUNBUFFERED-unset} $MINE ${OPENBLAS_NUM_THREADS-unset}"})
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    streaming(f"-files m.sh {IO} -mapper m.sh")
    assert parts() == [b"unset kept unset\t\n"]
