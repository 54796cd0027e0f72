"""Running the real command, and reading what it leaves."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JOBS = ROOT / "jobs"
FIXTURES = ROOT / "fixtures"


def streamkit(*arguments, stdin=b"", code=0, **options):
    """Run the command and check its exit code. Its stderr comes back as text."""
    done = subprocess.run(["streamkit", *map(str, arguments)], input=stdin, capture_output=True, timeout=120, **options)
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


def parts(folder="out"):
    return [path.read_bytes() for path in sorted(Path(folder).glob("part-*"))]
