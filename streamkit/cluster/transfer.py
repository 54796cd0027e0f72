"""The routes of a submitted job's data: within the cluster, or from this machine and back for --local-paths."""

import hashlib
import os
import posixpath
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from streamkit.errors import LaunchError, StreamkitError
from streamkit.events import Listener
from streamkit.hadoop.paths import SCHEME
from streamkit.job.model import Job
from streamkit.storage.destination import Destination, needed_here
from streamkit.storage.files import InputFile
from streamkit.storage.hadoop_fs import HadoopFiles, literal
from streamkit.storage.links import plain_folder, plain_root
from streamkit.workflow.driver import Route


def cluster_route(files: HadoopFiles, job: Job, inputs: Sequence[str], output: str, overwrite: bool) -> Route:
    patterns = [files.qualified(path, is_pattern=True) for path in inputs]
    path = literal(files.qualified(output))
    if posixpath.basename(SCHEME.sub("", path, 1)) in ("", ".", ".."):
        raise LaunchError(f"The result cannot be renamed to {output}. Name a folder inside it as the output.")
    needed = needed_here(job.files, job.folder) if files.on_this_machine(path) else {}
    listed = files.list_inputs(patterns)
    destination = Destination(files, path, overwrite, needed, listed)
    return Route.to(destination, patterns, listed, destination.beside(f"work-{os.urandom(6).hex()}"))


def local_route(
    files: HadoopFiles, inputs: list[InputFile], destination: Destination, is_temporary: bool, listener: Listener
) -> Route:
    """Return a route that reads what `upload_inputs` puts on the cluster, and downloads the result."""

    def deliver(result: str) -> None:
        try:
            copy = files.download(result, destination.beside(f"download-{os.urandom(6).hex()}"))
        except (OSError, StreamkitError):
            if is_temporary:
                listener.note(_rescue(files, result))
            raise
        try:
            destination.publish(str(copy))
        finally:
            if copy.exists():
                listener.note(f"The finished result is kept on this machine, in {copy}.")
            else:
                shutil.rmtree(copy.parent, ignore_errors=True)

    base = plain_root() + "/" if files.is_local else ""
    work = f"{base}.streamkit-{os.urandom(6).hex()}"
    kept = f"{base}.streamkit-{hashlib.sha256(os.fsencode(destination.path)).hexdigest()[:12]}.steps"
    return Route([f"{work}/_input/*"], work, deliver, destination.path, None if is_temporary else kept, inputs)


def _rescue(files: HadoopFiles, result: str) -> str:
    """Download a result to $TMPDIR before its temporary cluster is removed, and return a note of where it is."""
    try:
        copy = files.download(result, f"{tempfile.gettempdir()}/streamkit-result-{os.urandom(6).hex()}")
    except (OSError, StreamkitError):
        return f"The finished result is in {result}, and will be removed with the cluster. --keep delays that."
    return f"The finished result is kept on this machine, in {copy}."


def upload_inputs(files: HadoopFiles, route: Route) -> None:
    """Upload the inputs under their own names, which mappers may read. Files of one name go to different folders."""
    with plain_folder() as links:
        os.mkdir(f"{links}/0")
        seen: Counter[str] = Counter()
        for file in route.inputs:
            name = posixpath.basename(file.path)
            os.makedirs(f"{links}/{seen[name]}", exist_ok=True)
            os.symlink(file.path, f"{links}/{seen[name]}/{name}")
            seen[name] += 1
        files.run("-put", f"file://{links}", literal(f"{route.work}/_input"))


@contextmanager
def work_folder(files: HadoopFiles, route: Route, listener: Listener) -> Iterator[Route]:
    """Make the route's work folder, and remove it afterwards unless it holds a result that could not be published.

    The job must use the route that this yields, which notices whether publishing succeeded.
    """
    work, unpublished = route.work, ""

    def publish(result: str) -> None:
        nonlocal unpublished
        unpublished = result
        route.publish(result)
        unpublished = ""

    try:
        files.make_folder(work)
    except StreamkitError as error:
        raise LaunchError(f"Nothing can be written in {posixpath.dirname(work) or 'your home'}. {error}") from None
    try:
        yield route._replace(publish=publish)
    finally:
        try:
            if not unpublished.startswith(work) or files.entries_in(unpublished) is None:
                files.remove(work)
            elif route.kept:  # A temporary cluster keeps nothing.
                listener.note(f"The finished result is kept in {unpublished}.")
        except (OSError, StreamkitError) as error:
            listener.warning(f"{unpublished or work} is left on the cluster. {error}")
