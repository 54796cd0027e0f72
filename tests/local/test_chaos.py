"""Jobs whose attempts die, and runners that are killed."""

import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import parts, streaming, streamkit, wait_until, write

# FAULTS has words such as m_000001_0=hang. A faulty attempt first does all that it should not be credited with.
CHAOTIC = """#!/bin/sh
echo reporter:counter:chaos,runs,1 >&2
fault=$(echo " $FAULTS " | sed -n "s/.* $1${mapreduce_task_attempt_id#*_*_*_}=\\([a-z]*\\) .*/\\1/p")
[ -n "$fault" ] || exec cat
head -n 20; echo junk
mkdir -p "${mapreduce_task_output_dir#file:}"; echo junk > "${mapreduce_task_output_dir#file:}/part-junk"
case $fault in kill) kill -9 $$;; hang) sleep 60;; *) exit 3;; esac
"""
# The same in Python. Its healthy attempts also count whether they are forks.
CHAOTIC_PYTHON = """#!/usr/bin/env python3
import os, sys, time
print("reporter:counter:chaos,runs,1", file=sys.stderr)
if b"fork_server" in open("/proc/self/cmdline", "rb").read():
    print("reporter:counter:chaos,forks,1", file=sys.stderr)
attempt = "".join(sys.argv[1:]) + os.environ["mapreduce_task_attempt_id"].split("_", 3)[3]
fault = dict(word.split("=") for word in os.environ.get("FAULTS", "").split()).get(attempt)
if not fault:
    sys.stdout.write(sys.stdin.read())
    sys.exit()
print(*sys.stdin.readlines(200), "junk", flush=True)
folder = os.environ["mapreduce_task_output_dir"][len("file:"):]
os.makedirs(folder, exist_ok=True)
open(folder + "/part-junk", "w").write("junk")
if fault == "kill":
    os.kill(os.getpid(), 9)
time.sleep(60) if fault == "hang" else sys.exit(3)
"""
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="only Linux starts scripts warm")
BOTH_WAYS = ["cold", pytest.param("warm", marks=ON_LINUX)]


def run_chaotic(output, faults, options="", way="cold"):
    script, warm = ("c.py", "always") if way == "warm" else ("c.sh", "false")
    done = streaming(
        f"-files {script} -D 'FAULTS={faults}' -D fs.local.block.size=30000 -D streamkit.warm={warm} {options} "
        f"-input in -output {output} -mapper {script} -combiner '{script} c' -reducer {script} -numReduceTasks 3"
    )
    if way == "warm":
        forks, runs = (re.search(rf"\t\t{name}=(\d+)\n", done.stderr) for name in ("forks", "runs"))
        assert forks[1] == runs[1]
        done.stderr = done.stderr.replace(forks[0], "")
    counters = done.stderr[done.stderr.index("\tMap-Reduce Framework") : done.stderr.index("Output directory")]
    return parts(output), counters, done.stderr


@pytest.fixture
def healthy():
    chance = random.Random(0)
    write({"c.sh": CHAOTIC, "c.py": CHAOTIC_PYTHON})
    write({"in": "".join(f"{chance.randrange(300)}\t{n}\n" for n in range(12_000))})
    return run_chaotic("healthy", "")[:2]


@pytest.mark.parametrize("way", BOTH_WAYS)
@pytest.mark.parametrize("seed", range(6))
def test_a_job_with_dying_attempts_equals_its_healthy_twin(healthy, seed, way):
    chance = random.Random(seed)
    tasks = [f"m_00000{n}" for n in range(3)] + ["cm_000003"] + [f"r_00000{n}" for n in range(3)]
    faults = [f"{task}_{n}={chance.choice(['kill', 'exit'])}" for task in tasks for n in range(chance.randint(0, 3))]
    faults[-1] = faults[-1].split("=")[0] + "=hang"
    *result, log = run_chaotic("out", " ".join(faults), "-D mapreduce.task.timeout=1500", way)
    assert tuple(result) == healthy
    assert f"{len(faults)} attempts failed" in log


@pytest.mark.parametrize("way", BOTH_WAYS)
@pytest.mark.parametrize(("kind", "task"), [("map", "m_000001_0"), ("reduce", "r_000002_0")])
def test_a_speculative_attempt_overtakes_a_straggler(healthy, kind, task, way):
    *result, log = run_chaotic(
        "out", f"{task}=hang", f"-D streamkit.workers=2 -D mapreduce.{kind}.speculative=true", way
    )
    assert tuple(result) == healthy
    assert f"Killed {kind} tasks=1" in log


def test_a_script_that_reads_slowly_is_not_silent():
    write({"in": "a\n" * 12, "m.sh": "while read line; do sleep 0.2; done"})
    streaming(
        "-files m.sh -D mapreduce.task.timeout=1500 -D mapreduce.map.maxattempts=1 -input in -output out -mapper m.sh"
    )
    assert parts() == [b""]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and state[0] != "Z"


def start_stuck_job(*command):
    escaped = f"setsid sleep 60 & echo $! >> {os.getcwd()}/pids;" if sys.platform == "linux" else ""
    write(
        {"in": "a\n", "job/mapper.sh": f"{escaped} sleep 60 & echo $! $$ ready >> {os.getcwd()}/pids; wait", "pids": ""}
    )
    runner = subprocess.Popen(["streamkit", *command], stderr=subprocess.PIPE)
    wait_until(lambda: "ready" in Path("pids").read_text())
    return runner, Path("pids").read_text().split()[:-1]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(
    "command",
    ["run job in -o out", "streaming -jt local -files job/mapper.sh -input in -output out -mapper mapper.sh"],
)
def test_a_killed_runner_leaves_nothing(command, number):
    runner, pids = start_stuck_job(*command.split())
    [scratch] = Path(os.environ["TMPDIR"]).iterdir()
    assert scratch.stat().st_mode & 0o077 == 0
    runner.send_signal(number)
    assert b"Traceback" not in runner.communicate()[1]
    assert runner.returncode == -number
    if number == signal.SIGKILL:
        wait_until(lambda: not scratch.exists())
    wait_until(lambda: not any(map(is_alive, pids)))
    assert not scratch.exists()
    assert sorted(os.listdir()) == ["in", "job", "pids"]


def test_the_next_run_clears_up_if_the_watcher_died_too():
    runner, pids = start_stuck_job("run", "job", "in", "-o", "out")
    children = subprocess.check_output(["pgrep", "-P", str(runner.pid)], text=True).split()
    for pid in {*children, *pids}:
        os.kill(int(pid), signal.SIGSTOP)
    runner.kill()
    for pid in {*children, *pids}:
        os.kill(int(pid), signal.SIGKILL)
    runner.communicate()
    wait_until(lambda: not any(map(is_alive, children)))
    assert os.listdir(os.environ["TMPDIR"])
    streamkit("sort")
    assert not os.listdir(os.environ["TMPDIR"])
    assert sorted(os.listdir()) == ["in", "job", "pids"]


def test_the_first_failure_is_shown_while_the_retry_still_runs():
    write({"in": "a\n", "job/mapper.sh": "case $mapred_task_id in *_0) echo oops >&2; exit 1;; esac; sleep 60"})
    with subprocess.Popen(["streamkit", "run", "job", "in"], stderr=subprocess.PIPE) as runner:
        assert b"  | oops\n" in iter(runner.stderr.readline, b"")
        assert runner.poll() is None
        runner.terminate()


@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_of_two_racing_runs_one_wins_whole(options):
    here = os.getcwd()
    write(
        {
            "in": "",
            "job/mapper.sh": f"touch {here}/$ME; until [ -e {here}/a -a -e {here}/b ]; do :; done; seq -f %g$ME 9",
        }
    )
    command = ["streamkit", "run", "job", "in", "-o", "out", "-r", "3", *options, "-D"]
    runners = [subprocess.Popen([*command, f"ME={name}"], stderr=subprocess.PIPE) for name in "ab"]
    logs = b"".join(runner.communicate()[1] for runner in runners)
    assert sorted(runner.returncode for runner in runners) == ([0, 0] if options else [0, 5])
    assert options or b"already exists" in logs, logs
    assert sorted(b"".join(parts()).split()) in [[b"%d%s" % (n, name) for n in range(1, 10)] for name in (b"a", b"b")]
    losers = [] if options else [".out.finished"]
    assert sorted(name.partition("-")[0] for name in os.listdir()) == [*losers, "a", "b", "in", "job", "out"]
