"""The output folder, which appears whole or not at all."""

import errno
import os
from pathlib import Path

from streamkit.errors import LaunchError, StreamkitError
from streamkit.local.reaper import remove_tree
from streamkit.local.scratch import Scratch


class Staging:
    """A hidden folder on the output's file system, which one rename turns into the output."""

    def __init__(self, output: str, scratch: Scratch) -> None:
        self.output = Path(os.path.abspath(output))
        self._refuse_existing()
        nearest = next(folder for folder in self.output.parents if os.path.lexists(folder))
        self._holder = nearest / f".streamkit-{os.urandom(6).hex()}"
        self._parts = self._holder / "output"
        scratch.note("folder", str(self._holder))
        try:
            self._parts.mkdir(parents=True)
        except OSError as error:
            raise StreamkitError(f"The output {output} cannot be made in {nearest}: {error.strerror}.") from None

    def attempt_folder(self, attempt: str) -> str:
        """Where an attempt writes its part and any side files. It does not exist yet."""
        return f"{self._holder}/{attempt}"

    def accept(self, attempt: str) -> None:
        folder = self.attempt_folder(attempt)
        if os.path.isdir(folder):
            _move_into(folder, str(self._parts))

    def discard(self, attempt: str) -> None:
        remove_tree(self.attempt_folder(attempt))

    def publish(self, mark_success: bool) -> None:
        if mark_success:
            (self._parts / "_SUCCESS").touch()
        self.output.parent.mkdir(parents=True, exist_ok=True)
        self._refuse_existing()
        try:
            self._parts.rename(self.output)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                self._refuse_existing()
            raise

    def close(self) -> None:
        remove_tree(str(self._holder))

    def _refuse_existing(self) -> None:
        if os.path.lexists(self.output):
            raise LaunchError(f"The output {self.output} already exists. Remove it or choose another.")


def _move_into(source: str, target: str) -> None:
    for entry in list(os.scandir(source)):
        destination = os.path.join(target, entry.name)
        if entry.is_dir(follow_symlinks=False) and os.path.isdir(destination):
            _move_into(entry.path, destination)
        else:
            os.replace(entry.path, destination)
    os.rmdir(source)
