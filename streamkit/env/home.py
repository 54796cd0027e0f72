"""The stand-in's HADOOP_HOME: commands that call this interpreter, and empty jars for scripts' globs to find."""

import hashlib
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

from streamkit import __version__
from streamkit.errors import StreamkitError
from streamkit.hadoop.commands import DAEMON_SCRIPTS, HADOOP_VERSION, TOOLS
from streamkit.storage.local import cache_folder

_EMPTY_JAR = b"PK\x05\x06" + bytes(18)
_EMPTY_SITE = b"<configuration>\n<!-- The stand-in for Hadoop does not read this file. -->\n</configuration>\n"

_PROGRAM = """\
import sys
if {folder!a} not in sys.path:
    sys.path.insert(0, {folder!a})
from streamkit.cli.tools import main
main()
"""


def is_in_a_home(path: str) -> bool:
    """Say whether a path leads into such a folder, of any interpreter or version, even one that has been deleted."""
    return any(re.search(r"/streamkit-hadoop-[0-9a-f]{16}(/|$)", each) for each in (path, os.path.realpath(path)))


def prepared_home() -> Path:
    """Return the folder. It is named after its content, so each interpreter and version has its own."""
    files = _files()
    digest = hashlib.sha256(repr((__version__, files)).encode()).hexdigest()[:16]
    home = Path(os.path.abspath(cache_folder()), "env", f"streamkit-hadoop-{digest}")
    advice = "Set XDG_CACHE_HOME to another folder."
    if os.pathsep in str(home):
        raise StreamkitError(f"{home} cannot go on PATH, since it has a colon. {advice}")
    try:
        for name, content in files.items():
            if not (home / name).exists():
                _write(home / name, content, home.parent)
    except OSError as error:
        raise StreamkitError(f"Hadoop's commands cannot be kept in {home}: {error.strerror}. {advice}") from None
    return home


def _write(path: Path, content: bytes, staging: Path) -> None:
    """Make one file appear whole. Rivals write the same bytes, and a file that a cleaner took comes back."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=staging, prefix=".") as folder:
        new = Path(folder, path.name)
        new.write_bytes(content)
        new.chmod(0o755 if content.startswith(b"#!") else 0o644)
        new.replace(path)


def _files() -> dict[str, bytes]:
    return {
        **{f"bin/{name}": _launcher(name) for name in TOOLS},
        **{f"sbin/{name}": _launcher(name) for name in DAEMON_SCRIPTS},
        **{f"etc/hadoop/{name}-site.xml": _EMPTY_SITE for name in ("core", "hdfs", "mapred", "yarn")},
        "etc/hadoop/hadoop-env.sh": b"# The stand-in for Hadoop does not read this file.\n",
        f"share/hadoop/tools/lib/hadoop-streaming-{HADOOP_VERSION}.jar": _EMPTY_JAR,
        f"share/hadoop/mapreduce/hadoop-mapreduce-examples-{HADOOP_VERSION}.jar": _EMPTY_JAR,
    }


def _launcher(name: str) -> bytes:
    """A task may call this, so -E and -P keep its PYTHONPATH and its folder from hiding any module."""
    program = _PROGRAM.format(folder=str(Path(__file__).absolute().parents[2]))
    return os.fsencode(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-EP", "-c", program, name])} "$@"\n')
