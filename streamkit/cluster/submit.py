"""Running a job folder on Hadoop."""

import hashlib
import os
import posixpath
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from streamkit.cluster.backend import ClusterBackend
from streamkit.cluster.client import Client
from streamkit.cluster.files import ClusterFiles, literal
from streamkit.cluster.links import plain_folder, plain_root
from streamkit.cluster.yarn import Yarn
from streamkit.errors import LaunchError, StreamkitError
from streamkit.job.arguments import Options, job_wide_conf
from streamkit.job.backend import Files, Listed
from streamkit.job.destination import Destination, needed_here
from streamkit.job.events import Listener
from streamkit.job.flow import Flow
from streamkit.job.model import Job
from streamkit.job.paths import RECURSIVE, SCHEME
from streamkit.job.resume import KeptSteps
from streamkit.job.summary import Summary


def cluster_properties(resource_manager: str | None, file_system: str | None) -> dict[str, str]:
    properties = {"fs.defaultFS": file_system} if file_system else {}
    if resource_manager:
        properties["mapreduce.framework.name"] = "yarn"
        properties["yarn.resourcemanager.address"] = resource_manager
        # The application master finds the scheduler by this.
        properties["yarn.resourcemanager.hostname"] = resource_manager.rpartition(":")[0] or resource_manager
    return properties


@dataclass
class Submission:
    job: Job
    options: Options
    client: Client
    here: Files
    listener: Listener

    def __post_init__(self) -> None:
        # Properties that choose the cluster must reach `hadoop fs` and `yarn` as well as the job.
        chosen = {n: v for n, v in self.options.properties.items() if n.startswith(("fs.", "dfs.", "yarn.", "hadoop."))}
        client = replace(self.client, generic=[f"-D{name}={value}" for name, value in chosen.items()])
        conf = job_wide_conf(self.job, self.options)
        self.files = ClusterFiles(client, self.here, conf.get_bool(RECURSIVE, False))
        self._backend = ClusterBackend(client, Yarn(client, chosen), self.files, self.job)

    def flow(self, patterns: Sequence[str], work: str) -> Flow:
        return Flow(self.job, self.options, patterns, work, self._backend, self.listener)

    def on_cluster_paths(self, inputs: Sequence[str], output: str) -> Summary:
        started, files = time.monotonic(), self.files
        patterns = [files.qualified(path, is_pattern=True) for path in inputs]
        path = literal(files.qualified(output))
        if posixpath.basename(SCHEME.sub("", path, 1)) in ("", ".", ".."):
            raise LaunchError(f"The result cannot be renamed to {output}. Name a folder inside it as the output.")
        needed = needed_here(self.job.files, self.job.folder) if files.on_this_machine(path) else {}
        destination = Destination(files, path, self.options.overwrite, needed, lambda: files.list_inputs(patterns))
        flow = self.flow(patterns, destination.beside(f"work-{os.urandom(6).hex()}"))
        listed = files.list_inputs(patterns)
        with self._working_in(flow.work, destination.publish) as publish:
            KeptSteps(flow, destination.beside("steps"), listed).run_then(publish)
        return Summary.of(flow, destination.path, time.monotonic() - started)

    def on_local_paths(self, inputs: list[Listed], destination: Destination, can_resume: bool) -> Summary:
        """Upload the inputs and download the result. Without `can_resume`, the cluster goes when this returns."""
        started = time.monotonic()
        _refuse_unwritable(destination.path)
        base = plain_root() + "/" if self.files.is_local else ""
        work = f"{base}.streamkit-{os.urandom(6).hex()}"
        flow = self.flow([f"{work}/_input/*"], work)
        of_this_output = hashlib.sha256(os.fsencode(destination.path)).hexdigest()[:12]
        steps = f"{base}.streamkit-{of_this_output}.steps" if can_resume else None

        def deliver(result: str) -> None:
            try:
                copy = self._download(result, destination.beside(f"download-{os.urandom(6).hex()}"))
            except (OSError, StreamkitError):
                if not can_resume:
                    self._rescue(result)
                raise
            try:
                destination.publish(str(copy))
            finally:
                if copy.exists():
                    self.listener.note(f"The finished result is kept on this machine, in {copy}.")
                else:
                    shutil.rmtree(copy.parent, ignore_errors=True)

        with self._working_in(work, deliver, lasts=can_resume) as publish:
            with plain_folder() as links:
                _link_inputs(inputs, Path(links))
                self.files.upload(links, f"{work}/_input")
            KeptSteps(flow, steps, inputs).run_then(publish)
        return Summary.of(flow, destination.path, time.monotonic() - started)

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


def _link_inputs(inputs: list[Listed], folder: Path) -> None:
    """Files keep their names, which mappers may read, so namesakes go into different folders."""
    (folder / "0").mkdir()
    seen: dict[str, int] = {}
    for file in inputs:
        name = posixpath.basename(file.path)
        seen[name] = seen.get(name, -1) + 1
        (folder / str(seen[name])).mkdir(exist_ok=True)
        os.symlink(file.path, folder / str(seen[name]) / name)
