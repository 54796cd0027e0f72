"""Timing shell commands, and checking that they agree."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build" / "bench"
CORES = os.cpu_count() or 1
_REPEATS = 3
# A command is skipped if its name has one of these words, and that word's program is missing.
_PROGRAM_OF = {"Hadoop": "hadoop", "parallel": "parallel", "madoop": "madoop", "mrjob": "mrjob", "pypy3": "pypy3"}
_PATIENCE = float(os.environ.get("PATIENCE", 10))  # seconds after which a command is not repeated


@dataclass
class Workload:
    """Commands read $IN and write $OUT, a file or a folder of parts. streamkit's are in `ours`."""

    name: str
    input: str
    ours: dict[str, str]
    peers: dict[str, str]
    floor: str = ""  # the scripts alone; its output is not compared
    prepare: str = ""  # not timed; may write into $TMP
    digest: str = "sort | cksum"  # what must agree, given the output on stdin


class Timing(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process
    cpu_seconds: float  # of all the processes


def environment(workload: Workload) -> dict[str, str]:
    variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")}
    return variables | {
        "PATH": os.pathsep.join([str(WORK / "tmp" / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]),
        "LC_ALL": "C",
        "PYTHON": sys.executable,
        "ROOT": str(ROOT),
        "SCRIPTS": str(ROOT / "benchmarks" / "scripts"),
        "CORES": str(CORES),
        "IN": str(input_path(workload.input)),
        "OUT": str(WORK / "tmp" / "out"),
        "TMP": str(WORK / "tmp"),
    }


def input_path(name: str) -> Path:
    """Inputs are made in another process, whose memory would otherwise count towards every peak."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        subprocess.run([sys.executable, "-m", "benchmarks.inputs", name, f"{path}.new"], cwd=ROOT, check=True)
        os.rename(f"{path}.new", path)
    return path


def run(command: str, variables: dict[str, str]) -> Timing:
    with open(WORK / "log", "w+") as log:
        started = time.perf_counter()
        shell = ["bash", "-eo", "pipefail", "-c", command]
        process = subprocess.Popen(shell, env=variables, cwd=variables["TMP"], stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command}\nfailed:\n{log.read()[-2000:]}")
    return Timing(
        seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), usage.ru_utime + usage.ru_stime
    )


def prepared(workload: Workload) -> dict[str, str]:
    """Set up an empty $TMP for the workload, and return its variables."""
    variables = environment(workload)
    shutil.rmtree(variables["TMP"], ignore_errors=True)
    os.makedirs(f"{variables['TMP']}/bin")
    # The system's Python is usually the best optimised, and faster scripts show more of the runner.
    os.symlink(shutil.which("python3", path="/usr/bin") or sys.executable, f"{variables['TMP']}/bin/python3")
    run(workload.prepare, variables)
    return variables


def measure(workload: Workload) -> dict[str, Timing]:
    """Run each command several times. Returns median times and highest peaks."""
    variables = prepared(workload)
    commands = {
        name: command
        for name, command in (workload.ours | workload.peers).items()
        if all(shutil.which(_PROGRAM_OF.get(word, "sh"), path=variables["PATH"]) for word in name.split())
    }
    compared = list(commands)
    commands |= {"floor": workload.floor} if workload.floor else {}
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    digests = {}
    # The commands take turns, so that a slow minute of the machine slows them all.
    for name, command in [*commands.items()] * _REPEATS:
        if sum(each.seconds for each in timings[name]) >= _PATIENCE:
            continue
        run('rm -rf "$OUT"; sync', variables)
        timings[name].append(run(command, variables))
        if name in compared and name not in digests:
            read = f'streamkit cat "$OUT" | {workload.digest}'
            digests[name] = subprocess.check_output(["bash", "-eo", "pipefail", "-c", read], env=variables)
    shutil.rmtree(variables["TMP"])
    if len(set(digests.values())) > 1:
        sys.exit(f"{workload.name}: the outputs differ: {digests}")
    return {name: _typical(runs) for name, runs in timings.items()}


def _typical(runs: list[Timing]) -> Timing:
    seconds, peaks, cpu_seconds = zip(*runs, strict=True)
    return Timing(statistics.median(seconds), max(peaks), statistics.median(cpu_seconds))
