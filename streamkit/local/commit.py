"""The output folder, which appears whole or not at all."""

import errno
import os
from pathlib import Path

from streamkit.errors import LaunchError, StreamkitError
from streamkit.local.reaper import remove_tree
from streamkit.local.scratch import Scratch


class Destination:
    """Where a job's output goes. A hidden folder on its file system holds it until one rename."""

    def __init__(self, output: str) -> None:
        self.path = Path(os.path.abspath(output))
        self._refuse_existing()

    def make_holder(self, scratch: Scratch) -> Path:
        nearest = next(folder for folder in self.path.parents if os.path.lexists(folder))
        holder = nearest / f".streamkit-{os.urandom(6).hex()}"
        scratch.note("folder", str(holder))
        try:
            holder.mkdir()
        except OSError as error:
            raise StreamkitError(f"The output {self.path} cannot be made in {nearest}: {error.strerror}.") from None
        return holder

    def publish(self, folder: Path) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._refuse_existing()
        try:
            folder.rename(self.path)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                self._refuse_existing()
            raise

    def _refuse_existing(self) -> None:
        if os.path.lexists(self.path):
            raise LaunchError(f"The output {self.path} already exists. Remove it or choose another.")


class Staging:
    """The files of a step's winning attempts, on their way to the destination."""

    def __init__(self, destination: Destination, scratch: Scratch) -> None:
        self.destination = destination
        self._holder = destination.make_holder(scratch)
        self._parts = self._holder / "output"
        self._parts.mkdir()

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
        self.destination.publish(self._parts)

    def close(self) -> None:
        remove_tree(str(self._holder))


def _move_into(source: str, target: str) -> None:
    for entry in list(os.scandir(source)):
        destination = os.path.join(target, entry.name)
        if entry.is_dir(follow_symlinks=False) and os.path.isdir(destination):
            _move_into(entry.path, destination)
        else:
            os.replace(entry.path, destination)
    os.rmdir(source)
