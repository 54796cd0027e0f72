"""The scripts' stderr, kept after the run in a folder that is made only if there is any."""

import os
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from streamkit.process.attempt import Attempt
from streamkit.reaper import remove_tree
from streamkit.storage.local import cache_folder
from streamkit.units import MIB

KEPT_OF_AN_ATTEMPT = MIB  # from its start; its end is kept as well
KEPT_OF_A_RUN = 256 * MIB
_RUNS_KEPT = 20
_YOUNG_SECONDS = 3600  # A younger folder may belong to a run that is still going.


class Logs:
    def __init__(self, parent: str | None) -> None:
        self._parent = Path(os.path.abspath(parent)) if parent else cache_folder() / "logs"
        self._lock = threading.Lock()
        self._folder: Path | None = None
        self._room = KEPT_OF_A_RUN

    def folder(self) -> Path:
        with self._lock:
            if not self._folder:
                self._parent.mkdir(parents=True, exist_ok=True)
                self._prune()
                self._folder = Path(tempfile.mkdtemp(prefix=time.strftime("run-%Y%m%d-%H%M%S-"), dir=self._parent))
            return self._folder

    def write(self, attempt: Attempt, text: bytes) -> None:
        if attempt.stderr_logged == attempt.stderr_size:
            kept = text[: max(min(KEPT_OF_AN_ATTEMPT - attempt.stderr_logged, self._room), 0)]
            self._append(attempt, kept)
            self._room -= len(kept)
            attempt.stderr_logged += len(kept)
        attempt.keep_stderr(text)

    def finish(self, attempt: Attempt) -> None:
        if rest := attempt.stderr_size - attempt.stderr_logged:
            tail = attempt.stderr_tail[-rest:]
            gap = b"\n[%d bytes left out]\n" % (rest - len(tail)) if rest > len(tail) else b""
            self._append(attempt, gap + tail)

    def _append(self, attempt: Attempt, text: bytes) -> None:
        with suppress(OSError):  # A job must not fail because its logs cannot be written.
            path = self.folder() / f"{attempt.id}.stderr"
            with path.open("ab") as file:
                file.write(text)
            attempt.log = str(path)

    def _prune(self) -> None:
        for old in sorted(self._parent.glob("run-????????-??????-*"))[:-_RUNS_KEPT]:
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _YOUNG_SECONDS:
                    remove_tree(str(old))
