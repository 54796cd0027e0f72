"""Ends and removes what a run leaves. It also runs alone, as a script, when the runner is killed.

A run's ledger has a JSON line for each event: ["start", group], ["end", group], ["folder", path] or
["link", path].
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress

LEDGER = "ledger"
# Every script gets this variable. It still marks a child that has left the script's process group.
MARKER = "STREAMKIT_ATTEMPT"


def kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def kill_marked(prefix: str) -> None:
    """Kill the processes whose marker starts with the prefix. Only Linux lets us read their variables."""
    needle = os.fsencode(f"{MARKER}={prefix}")
    killed: set[str] = set()
    while os.path.isdir("/proc"):
        before = len(killed)
        for pid in set(filter(str.isdigit, os.listdir("/proc"))) - killed:
            with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as environment:
                if needle in environment.read():
                    os.kill(int(pid), signal.SIGKILL)
                    killed.add(pid)
        if len(killed) == before:
            return


def remove_tree(path: str) -> None:
    """Remove a file, a link or a folder, even where a script took away its own permissions."""
    if os.path.islink(path) or os.path.isfile(path):
        with suppress(OSError):
            os.unlink(path)
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        with suppress(OSError):
            os.chmod(path, 0o700)
            for entry in list(os.scandir(path)):
                if entry.is_dir(follow_symlinks=False):
                    remove_tree(entry.path)
        shutil.rmtree(path, ignore_errors=True)


def clear(scratch: str, kill: bool) -> None:
    """Remove a run's files, and perhaps kill its processes. An old ledger's process ids may be others' by now."""
    groups, folders = set(), []
    with suppress(OSError, ValueError), open(os.path.join(scratch, LEDGER)) as ledger:
        for event, value in map(json.loads, ledger):
            if event == "folder":
                folders.append(value)
            elif event == "link":
                if os.path.islink(value) and os.readlink(value).startswith(scratch):
                    folders.append(value)
            elif event == "start":
                groups.add(value)
            else:
                groups.discard(value)
    if kill:
        for group in groups:
            kill_group(group)
        kill_marked(scratch + ":")
    for folder in (*folders, scratch):
        remove_tree(folder)


if __name__ == "__main__":
    clear(sys.argv[1], kill=True)
