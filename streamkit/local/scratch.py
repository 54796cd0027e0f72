"""A run's private folder, and the promise that nothing of the run outlives it."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from streamkit.errors import StreamkitError
from streamkit.local import reaper

_PREFIX = "streamkit-scratch-"


class Scratch:
    """The ledger is locked while the run or its watcher lives. Any later run clears an unlocked one."""

    def __init__(self, parent: str | None) -> None:
        parent = os.path.abspath(parent or tempfile.gettempdir())
        try:
            os.makedirs(parent, exist_ok=True)
            self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
        except OSError as error:
            raise StreamkitError(
                f"No scratch folder can be made in {parent}: {error.strerror}. "
                "Choose another place with -D streamkit.scratch=FOLDER."
            ) from None
        _clear_abandoned(parent)
        self._ledger = os.open(self.path / "new", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        fcntl.flock(self._ledger, fcntl.LOCK_EX)
        os.rename(self.path / "new", self.path / reaper.LEDGER)
        # A shell that waits costs nothing. Its stdin ends without a line only if the runner dies.
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", 'read done || exec "$@"', "sh", sys.executable, "-I", reaper.__file__, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._ledger],
            start_new_session=True,
        )

    def note(self, event: str, value: int | str) -> None:
        os.write(self._ledger, json.dumps([event, value]).encode() + b"\n")

    def marker(self, attempt: str = "") -> str:
        return f"{self.path}:{attempt}"

    def close(self) -> None:
        reaper.kill_marked(self.marker())
        reaper.clear(str(self.path), kill=False)
        self._watcher.communicate(b"\n")
        os.close(self._ledger)


def _clear_abandoned(parent: str) -> None:
    with suppress(OSError):
        for name in os.listdir(parent):
            if name.startswith(_PREFIX):
                _clear_if_abandoned(os.path.join(parent, name))


def _clear_if_abandoned(path: str) -> None:
    with suppress(OSError):
        status = os.lstat(path)
        if status.st_uid == os.getuid() and status.st_mode == 0o40700:
            with open(os.path.join(path, reaper.LEDGER), "r+b") as ledger:
                fcntl.flock(ledger, fcntl.LOCK_EX | fcntl.LOCK_NB)
                reaper.clear(path, kill=False)
