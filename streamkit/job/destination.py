"""A job's output folder, which appears whole or not at all, on any file system."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from posixpath import basename, dirname, join

from streamkit.errors import LaunchError
from streamkit.job.backend import Files, Listed
from streamkit.job.paths import SCHEME

_OF_A_JOB = re.compile(r"_SUCCESS|part-(?:[mr]-)?\d{5,}(?:\.\w+)?|\.(?:_SUCCESS|part-[\w.-]+)\.crc")


def needed_here(shipped: Iterable[str], job_folder: Path | None = None) -> dict[str, str]:
    """What a job needs of this machine besides its input, by path, with words for each."""
    needed = {os.getcwd(): "the current folder"} | ({str(job_folder): "the job"} if job_folder else {})
    return needed | {os.path.join(job_folder or "", path): "a file of the job" for path in shipped}


class Destination:
    def __init__(
        self, files: Files, path: str, overwrite: bool, needed: Mapping[str, str], inputs: Callable[[], list[Listed]]
    ) -> None:
        """Neither what is `needed` nor an input is overwritten."""
        self._files = files
        self._overwrite = overwrite
        self.path = files.resolve(path) if overwrite else path
        names = files.names_in(self.path)
        if names is not None and overwrite:
            for other, what in needed.items():
                self._refuse_holding(what, other)
            for file in inputs():
                self._refuse_holding("the input", file.path)
        self._refuse_unless_replaceable(names)

    def beside(self, purpose: str) -> str:
        """A hidden name next to the output."""
        return join(dirname(self.path), f".{basename(self.path)[:150]}.{purpose}")

    def publish(self, folder: str) -> None:
        """Rename a finished folder into place. An earlier output goes only once the new one is there."""
        while not self._files.move(folder, self.path):
            if self._files.names_in(folder) is None:
                raise LaunchError(f"The result was removed from {folder} before it could be moved to {self.path}.")
            self._refuse_unless_replaceable(self._files.names_in(self.path))
            old = self.beside(f"replaced-{os.urandom(6).hex()}")
            try:
                if self._files.move(self.path, old) and self._files.move(folder, self.path):
                    return
            finally:
                # Fails, as it should, if this run's output or a rival's has taken the place.
                if not self._files.move(old, self.path):
                    self._files.remove(old)

    def _refuse_holding(self, what: str, path: str) -> None:
        inside = SCHEME.sub("", self.path).rstrip("/") + "/"
        link_itself = join(self._files.resolve(dirname(path) or "."), basename(path))
        if any(f"{SCHEME.sub('', each)}/".startswith(inside) for each in (self._files.resolve(path), link_itself)):
            raise LaunchError(f"The output {self.path} will not be overwritten, since it holds {what} ({path}).")

    def _refuse_unless_replaceable(self, names: list[str] | None) -> None:
        if names is None:
            return
        if not self._overwrite:
            raise LaunchError(
                f"The output {self.path} already exists. Choose another, or replace it with --overwrite "
                "(for `streaming`, -D streamkit.overwrite=true)."
            )
        for name in names:
            if not _OF_A_JOB.fullmatch(name):
                fault = f"it holds {name}" if name else "it is a file"
                raise LaunchError(f"{self.path} will not be overwritten: {fault}, so it is not just a job's output.")
