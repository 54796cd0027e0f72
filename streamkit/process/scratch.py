"""A run's private folder, and the promise that nothing of the run outlives it."""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from streamkit import reaper
from streamkit.errors import StreamkitError
from streamkit.hadoop.wording import offer
from streamkit.process.pipes import close_end, no_fork, open_pipe

_PREFIX = "streamkit-scratch-"


class Scratch:
    """A run's private folder. Its ledger is locked while the run lives, and a later run clears an unlocked one."""

    def __init__(self, parent: str | None) -> None:
        """Nothing is made before `open`."""
        self._parent = os.path.abspath(parent or tempfile.gettempdir())
        self.path = Path(self._parent, f"{_PREFIX}{os.urandom(8).hex()}")
        self._ledger: int | None = None
        self._cleanup = ExitStack()
        self._goodbye: int | None = None

    def open(self) -> None:
        """Make the folder and start the watcher. If this is interrupted, `close` undoes as much as was done."""
        try:
            os.makedirs(self._parent, exist_ok=True)
            self.path.mkdir(0o700)
        except OSError as error:
            raise StreamkitError(
                f"No scratch folder can be made in {self._parent}: {error.strerror}."
                + offer(" Choose another place with {}.", "streamkit.scratch", "FOLDER")
            ) from None
        _clear_abandoned(self._parent)
        self._ledger = os.open(self.path / "new", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._cleanup.callback(os.close, self._ledger)
        fcntl.flock(self._ledger, fcntl.LOCK_EX)
        os.rename(self.path / "new", self.path / reaper.LEDGER)
        # A shell that waits costs nothing. Its stdin ends without a line only if the runner dies.
        watcher = [
            "/bin/sh",
            "-c",
            'read done || exec "$@"',
            "sh",
            sys.executable,
            "-I",
            reaper.__file__,
            str(self.path),
        ]
        waiting = self._cleanup.enter_context(ExitStack())  # This waits for the watcher once its pipe is closed.
        awaited, self._goodbye = open_pipe()
        self._cleanup.callback(close_end, self._goodbye)
        with no_fork, ExitStack() as theirs:
            theirs.callback(close_end, awaited)
            silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            waiting.enter_context(
                subprocess.Popen(watcher, stdin=awaited, pass_fds=[self._ledger], start_new_session=True, **silent)
            )

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Start a process in a group of its own, which will not outlive the run."""
        with no_fork:
            self._refuse_if_closed()
            process = subprocess.Popen(command, start_new_session=True, **options)
            self.note("start", process.pid)
        return process

    def note(self, event: str, value: int | str) -> None:
        with no_fork:
            os.write(self._refuse_if_closed(), json.dumps([event, value]).encode() + b"\n")

    def remove_at_exit(self, folder: str) -> None:
        self.note("folder", folder)

    def marker(self, attempt: str = "") -> str:
        return f"{self.path}:{attempt}"

    def close(self) -> None:
        """Kill the run's processes and remove its files. No thread can start a process after this."""
        with no_fork:
            self._ledger = None
        with self._cleanup:
            reaper.clear(str(self.path), kill=True)  # If this is interrupted, the watcher gets no line and does it.
            if self._goodbye is not None:
                with suppress(BrokenPipeError):
                    os.write(self._goodbye, b"\n")

    def _refuse_if_closed(self) -> int:
        if self._ledger is None:
            raise StreamkitError("The run has ended.")
        return self._ledger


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
