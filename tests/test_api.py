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


def test_a_dict_is_a_job_that_ships_only_what_it_names():
    write({"my map.sh": "cat >/dev/null; ls", "reducer.py": "raise SystemExit(1)", "other.py": "", "stop.txt": ""})
    job = {"mapper": Path("my map.sh").absolute(), "files": (Path("stop.txt"),), "combiner": None}
    listed = set(api.run(job, text="a\n").lines())
    assert listed & {"my map.sh", "stop.txt", "other.py", "reducer.py"} == {"my map.sh", "stop.txt"}


def test_text_may_be_several_files():
    write({"name.sh": 'while read x; do echo "${mapreduce_map_input_file##*/} $x"; done'})
    text = {"a.csv": "1\n", "b,c.csv": b"2\n"}
    assert api.run({"mapper": "name.sh"}, text=text).lines() == ["a.csv 1", "b,c.csv 2"]
    assert "No difference found" in repr(api.check_job({"mapper": "cat"}, text=text))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"job": {"mapper": len}}, "%%writefile"),
        ({"job": {"maper": "cat"}}, "Did you mean mapper"),
        ({"job": 3}, "`job` must be"),
        ({"text": ["a"]}, "`text` must be"),
        *(({"text": {name: "a"}}, "cannot name a file") for name in ("../a", "_a", "", 1)),
        ({"inputs": {"a": "b"}}, "go in `text`"),
        ({"inputs": 3}, "`inputs` must be"),
        ({"reducers": -1}, "`reducers` must be"),
        ({"properties": ["a=b"]}, "`properties` must be"),
        ({"until": "nowhere"}, "no step nowhere"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(api.StreamkitError, match=message):
        api.run(**{"job": {"mapper": "cat"}, "text": "a\n"} | arguments)


def test_submit_takes_text_only_with_local_paths():
    with pytest.raises(api.StreamkitError, match="local_paths=True"):
        api.submit({"mapper": "cat"}, text="a\n", output="out")


def test_a_result_shows_its_start_as_text():
    write({"map.sh": "echo reporter:counter:g,n,7 >&2; echo hello >&2; cat"})
    result = api.run({"mapper": "map.sh"}, output="out", text="<b>\t$x$\x1b\n" + "more\n" * 50)
    assert repr(result).startswith("Result: 51 records in ")
    assert "  <b>\t$x$\\x1b\n" + "  more\n" * 9 + "... and more" in repr(result)
    assert "g, n: 7" in repr(result)
    assert ">&lt;b&gt;</pre>" in result._repr_html_()
    assert ">$x$\\x1b</pre>" in result._repr_html_()
    assert (result.stderr, result.phases) == ("hello\n", {})


def test_stderr_is_bounded_and_leaves_out_failed_attempts():
    write({"map.sh": "case $mapreduce_task_attempt_id in *_0) echo lost >&2; exit 1;; esac; cat; seq 400000 >&2"})
    stderr = api.run({"mapper": "map.sh"}, text="a\n", properties={"mapreduce.map.maxattempts": 2}).stderr
    assert stderr.startswith("1\n2\n")
    assert "[The rest is in " in stderr
    assert len(stderr) < 1_100_000


def test_a_trace_until_a_step_and_an_empty_result():
    job = {"step": ({"name": "cut", "mapper": "cut -c1", "reducer": "uniq"}, {"name": "drop", "mapper": "sed d"})}
    assert "the mapper of drop read 1 record and printed none" in repr(api.run(job, text="ab\nac\n"))
    result = api.run(job, text="ab\nac\n", until="cut", trace=True)
    assert [phase.records for phase in result.phases["cut"]] == [2, 2, 2, 1]
    assert list(result.phases) == ["cut"]
    assert "map output: 2 records" in result._repr_html_()
    assert "2 records of [a]" in repr(api.run(job, text="ab\nac\n", trace_key="a"))


def test_dir_lists_the_api_without_loading_it():
    source = "import streamkit.task, sys; print('run' in dir(streamkit), 'streamkit.api' in sys.modules)"
    assert python(source) == "True False\n"


@pytest.mark.parametrize("mapper", ["script.py", "steps.py:clean"])
def test_a_dict_ships_what_its_python_files_import(mapper):
    write({"script.py": "import words\ninput()\nprint(words.WORD, 1, sep='\\t')", "words.py": "WORD = 'w'"})
    write({"steps.py": "import words\ndef clean(line):\n    yield words.WORD, 1\n"})
    assert api.run({"mapper": mapper}, text="a\n").pairs() == [("w", "1")]
