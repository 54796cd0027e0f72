"""A job's work folder on the cluster, and moving its input there and its result back for --local-paths."""

import hashlib
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from streamkit.errors import LaunchError, StreamkitError
from streamkit.events import Listener
from streamkit.hadoop.paths import SCHEME
from streamkit.job.model import Job
from streamkit.storage.destination import Destination, needed_here
from streamkit.storage.files import InputFile
from streamkit.storage.hadoop_fs import HadoopFiles, literal
from streamkit.storage.links import plain_folder, plain_root
from streamkit.workflow.driver import Route


class Transfer:
    def __init__(self, files: HadoopFiles, listener: Listener) -> None:
        self.files = files
        self.listener = listener

    @contextmanager
    def between_cluster_paths(self, job: Job, inputs: Sequence[str], output: str, overwrite: bool) -> Iterator[Route]:
        files = self.files
        patterns = [files.qualified(path, is_pattern=True) for path in inputs]
        path = literal(files.qualified(output))
        if posixpath.basename(SCHEME.sub("", path, 1)) in ("", ".", ".."):
            raise LaunchError(f"The result cannot be renamed to {output}. Name a folder inside it as the output.")
        needed = needed_here(job.files, job.folder) if files.on_this_machine(path) else {}
        listed = files.list_inputs(patterns)
        destination = Destination(files, path, overwrite, needed, listed)
        route = Route.to(destination, patterns, listed, destination.beside(f"work-{os.urandom(6).hex()}"))
        with self._working_in(route.work, route.publish) as publish:
            yield route._replace(publish=publish)

    @contextmanager
    def between_local_paths(self, inputs: list[InputFile], destination: Destination, lasts: bool) -> Iterator[Route]:
        """Upload the inputs and download the result. A cluster that does not last goes when the job has ended."""
        base = plain_root() + "/" if self.files.is_local else ""
        work = f"{base}.streamkit-{os.urandom(6).hex()}"
        kept = f"{base}.streamkit-{hashlib.sha256(os.fsencode(destination.path)).hexdigest()[:12]}.steps"
        with self._working_in(work, partial(self._deliver, destination, lasts), lasts) as publish:
            with plain_folder() as links:
                _link_inputs(inputs, Path(links))
                self.files.upload(links, f"{work}/_input")
            yield Route([f"{work}/_input/*"], work, publish, destination.path, kept if lasts else None, inputs)

    def _deliver(self, destination: Destination, lasts: bool, result: str) -> None:
        try:
            copy = self._download(result, destination.beside(f"download-{os.urandom(6).hex()}"))
        except (OSError, StreamkitError):
            if not lasts:
                self._rescue(result)
            raise
        try:
            destination.publish(str(copy))
        finally:
            if copy.exists():
                self.listener.note(f"The finished result is kept on this machine, in {copy}.")
            else:
                shutil.rmtree(copy.parent, ignore_errors=True)

    @contextmanager
    def _working_in(
        self, work: str, publish: Callable[[str], None], lasts: bool = True
    ) -> Iterator[Callable[[str], None]]:
        """Make the folder, and remove it afterwards unless a finished result is still in it.

        The job must publish through the function that this yields.
        """
        unpublished = ""

        def watched(result: str) -> None:
            nonlocal unpublished
            unpublished = result
            publish(result)
            unpublished = ""

        try:
            self.files.make_folder(work)
        except StreamkitError as error:
            raise LaunchError(f"Nothing can be written in {posixpath.dirname(work) or 'your home'}. {error}") from None
        try:
            yield watched
        finally:
            try:
                if not unpublished.startswith(work) or self.files.entries_in(unpublished) is None:
                    self.files.remove(work)
                elif lasts:
                    self.listener.note(f"The finished result is kept in {unpublished}.")
            except (OSError, StreamkitError) as error:
                self.listener.warning(f"{unpublished or work} is left on the cluster. {error}")

    def _download(self, result: str, holder: str) -> Path:
        """Copy a result into a new folder, which is left only if the copy is whole."""
        os.makedirs(holder)
        try:
            self.files.download(result, Path(holder, "output"))
        except BaseException:
            shutil.rmtree(holder, ignore_errors=True)
            raise
        return Path(holder, "output")

    def _rescue(self, result: str) -> None:
        """Copy a result off a cluster that is about to go, to another place than the one that has just failed."""
        try:
            copy = self._download(result, f"{tempfile.gettempdir()}/streamkit-result-{os.urandom(6).hex()}")
            self.listener.note(f"The finished result is kept on this machine, in {copy}.")
        except (OSError, StreamkitError):
            self.listener.note(f"The finished result is in {result}, and goes with the cluster. --keep delays that.")


def _refuse_unwritable(output: str) -> None:
    nearest = next(folder for folder in Path(output).parents if os.path.lexists(folder))
    try:
        os.rmdir(tempfile.mkdtemp(prefix=".streamkit-", dir=nearest))
    except OSError as error:
        raise LaunchError(f"The output {output} cannot be made in {nearest}: {error.strerror}.") from None


def _link_inputs(inputs: list[InputFile], folder: Path) -> None:
    """Files keep their names, which mappers may read, so namesakes go into different folders."""
    (folder / "0").mkdir()
    seen: dict[str, int] = {}
    for file in inputs:
        name = posixpath.basename(file.path)
        seen[name] = seen.get(name, -1) + 1
        (folder / str(seen[name])).mkdir(exist_ok=True)
        os.symlink(file.path, folder / str(seen[name]) / name)
