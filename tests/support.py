"""Running the real command, and reading what it leaves."""

import io
import os
import re
import shlex
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from tests import fork_server

ROOT = Path(__file__).resolve().parent.parent
JOBS = ROOT / "jobs"
FIXTURES = ROOT / "fixtures"
# `COLD_STARTS=1 make test` starts a new interpreter for every command, to rule the fork server out as a cause.
ALWAYS_COLD = bool(os.environ.get("COLD_STARTS"))

# A mapper that copies its input, and counts the lines in the counter rows,n.
COUNT_LINES = 'awk \'{ print } END { print "reporter:counter:rows,n," NR > "/dev/stderr" }\'\n'


def capture(command, *, cold=False, **options):
    """Run a command and capture what it prints.

    `streamkit` is forked from a server that has imported it, unless the test needs a new interpreter: it says `cold`,
    or gives an option of `subprocess.run` that a fork cannot honour. On macOS, forking without exec is not safe.
    """
    can_fork = sys.platform == "linux" and options.keys() <= {"input", "timeout", "cwd", "env"}
    if command[0] == "streamkit" and can_fork and not cold and not ALWAYS_COLD:
        return fork_server.run(command, **options)
    return subprocess.run(command, capture_output=True, **options)


def streamkit(*arguments, stdin=b"", code=0, **options):
    """Run the command and check its exit code. Its stderr comes back as text."""
    done = capture(["streamkit", *map(str, arguments)], input=stdin, timeout=300, **options)
    done.stderr = done.stderr.decode()
    assert done.returncode == code, done.stderr
    assert f'File "{ROOT / "streamkit"}/cli' not in done.stderr
    return done


def streaming(line, **options):
    return streamkit("streaming", *shlex.split(line), **options)


def write(files):
    """Lay out files in the current folder. Those with a #! line get a run bit."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(content))
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def write_job(toml, **scripts):
    """Lay out the folder `job`, with a job.toml and a shell script NAME.sh for each keyword."""
    write({"job/job.toml": toml} | {f"job/{name}.sh": text for name, text in scripts.items()})


def parts(folder="out"):
    return [path.read_bytes() for path in sorted(Path(folder).glob("part-*"))]


def readme_commands(path):
    """The commands in a page's `sh` blocks."""
    commands, pending = [], ""
    for block in re.findall(r"^```sh\n(.*?)^```", Path(path).read_text(), re.MULTILINE | re.DOTALL):
        for line in block.splitlines(keepends=True):
            pending += line
            # bash complains of an open quote, and warns of an open here-document.
            if not subprocess.run(["bash", "-n", "-c", pending], capture_output=True).stderr and line[-2:] != "\\\n":
                commands.append(pending.strip())
                pending = ""
    return commands


def shell(command, **options):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True, timeout=300, **options)
    assert done.returncode == 0, (done.stdout[-2000:] + done.stderr).decode()
    return done.stdout


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def link_the_checkout():
    """Make the current folder look like the top of a clone."""
    os.symlink(JOBS, "jobs")
    os.symlink(FIXTURES, "fixtures")


def assert_same_records(seen, expected):
    """The same lines in order, with numbers that have a point compared within a tolerance."""

    def parsed(data, number):
        return [number(float(f)) if re.fullmatch(rb"-?\d+\.\d{3,}", f) else f for f in re.split(rb"([\t\n])", data)]

    assert parsed(seen, float) == parsed(expected, lambda value: pytest.approx(value, rel=1e-5))


def tar_of(files, mode="w"):
    """Return a tar archive of the files, which map names to contents."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode, format=tarfile.GNU_FORMAT) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def files_in(folder):
    """Return the content of every file under the folder, by its path from there."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def follow(page, skipped="(?!)", **options):
    """Run a page's `sh` blocks in order. A `text` block is what the block before it prints, but for times and paths."""

    def steady(text):
        return re.sub(r"\d+\.\d s\b|\S*/\S*/\S*|(?<=: )\S*/means", "...", text)

    printed = ""
    for kind, block in re.findall(r"^```(sh|text)\n(.*?)^```", page.read_text(), re.M | re.S):
        if re.search(skipped, block):
            continue
        if kind == "sh":
            printed = shell(f"exec 2>&1\n{block}", **options).decode()
        else:
            assert steady(printed) == steady(block)
