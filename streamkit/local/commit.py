"""The files of a step's winning attempts, on their way to the output folder."""

import os

from streamkit.job.destination import Destination, needed_here
from streamkit.job.streaming import StreamingJob
from streamkit.local.files import LocalFiles, make_holder
from streamkit.local.reaper import remove_tree
from streamkit.local.scratch import Scratch


class Staging:
    def __init__(self, job: StreamingJob, scratch: Scratch) -> None:
        files = LocalFiles(job.conf)
        overwrite = job.conf.get_bool("streamkit.overwrite", False)
        needed = needed_here(entry.path for entry in job.files + job.archives)
        self.destination = Destination(
            files, os.path.abspath(job.output), overwrite, needed, lambda: files.list_inputs(job.inputs)
        )
        self._holder = make_holder(self.destination.path, scratch)
        self._parts = self._holder / "output"
        self._parts.mkdir()

    def attempt_folder(self, attempt: str) -> str:
        """Where an attempt writes its part and any side files. The attempt creates it."""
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
        self.destination.publish(str(self._parts))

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
