"""Jobs recorded from Apache Hadoop 3.4.2, and the recorder. fixtures/hadoop/README.md has the format.

python -m tests.cases FILE    records the cases that have no result yet, with `mapred` from PATH
"""

import bz2
import gzip
import json
import os
import re
import sys
import tempfile
import zlib
from contextlib import ExitStack
from pathlib import Path

from tests.support import capture

_HERE = "@HERE@"
_UNPACK = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".deflate": zlib.decompress}
_UNSTEADY_GROUPS = ("File System Counters", "Job Counters", "Shuffle Errors", "File Input Format", "File Output Format")
_STEADY = ["Map input records", "Map output records", "Reduce output records"]
_STEADY_IF_NOT_COMBINED = ["Reduce input groups", "Reduce input records"]


def observe(case, command, environment=None):
    """Run a case in a new folder. Returns a result in the form of `expect`, and the log."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, content in case["files"].items():
            _create(folder, path, content, runs=path not in case.get("not_executable", []))
        done = capture(
            [*command, *(word.replace(_HERE, name).encode("latin-1") for word in case["args"])],
            cwd=folder,
            env=os.environ | {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"} | (environment or {}),
            input=b"",
            timeout=180,
        )
        result, log = {"exit": done.returncode}, done.stderr.decode("latin-1")
        if not done.returncode:
            files = [path for path in (folder / "out").rglob("*") if path.is_file() and path.name[0] != "."]
            result["output"] = {str(p.relative_to(folder / "out")): _text(p, case) for p in sorted(files)}
            result["counters"] = _steady_counters(log, case["args"])
        return result, log


def _create(folder, name, content, runs):
    path = folder / os.fsdecode(name.encode("latin-1"))
    (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
    if not name.endswith("/"):
        text = content if isinstance(content, str) else content[0] * content[1]
        path.write_text(text.replace(_HERE, str(folder)), "latin-1", newline="")
        path.chmod(0o755 if runs and text.startswith("#!") else 0o644)


def _text(path, case):
    data = _UNPACK.get(path.suffix, bytes)(path.read_bytes())
    return (b"".join(sorted(data.splitlines(True))) if case.get("unordered") else data).decode("latin-1")


def _steady_counters(log, arguments):
    combines = "-combiner" in arguments or "aggregate" in [word.lower() for word in arguments]
    framework = _STEADY if combines else _STEADY + _STEADY_IF_NOT_COMBINED
    block = "".join(re.findall(r"Counters: \d+\n((?:\t.*\n)*)", log)[-1:])
    return {
        f"{group}/{name}": int(value)
        for group, lines in re.findall(r"^\t(?!\t)(.*)\n((?:\t\t.*\n)*)", block, re.MULTILINE)
        for name, value in re.findall(r"\t\t(.*)=(-?\d+)\n", lines)
        if (name in framework if group == "Map-Reduce Framework" else not group.startswith(_UNSTEADY_GROUPS))
    }


def record(path):
    from streamkit.cluster.client import Client
    from streamkit.cluster.temporary import temporary_cluster

    cases = json.loads(path.read_text())
    new = [case for case in cases if "expect" not in case]
    with ExitStack() as stack:
        ways = {"local": (["mapred", "streaming"], {})}
        if any(case["on"] == "yarn" for case in new):
            client = stack.enter_context(temporary_cluster(Client.find(None, None), 1))
            ways["yarn"] = [*client.prefix, "mapred", "streaming", "-fs", "file:///"], client.environment
        for case in new:
            case["expect"], _ = observe(case, *ways[case["on"]])
            print(f"{case['name']}: {case['expect']!a:.300}", flush=True)
            path.write_text(json.dumps(cases, indent=1) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
