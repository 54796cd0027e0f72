"""Running a job folder on Hadoop."""

import hashlib
import os
import posixpath
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from streamkit.cluster.backend import ClusterBackend
from streamkit.cluster.client import Client
from streamkit.cluster.files import ClusterFiles, literal
from streamkit.cluster.yarn import Yarn
from streamkit.errors import StreamkitError
from streamkit.job.arguments import Options, job_wide_conf
from streamkit.job.backend import Files, Listed
from streamkit.job.destination import Destination, needed_here
from streamkit.job.events import Listener
from streamkit.job.flow import Flow
from streamkit.job.model import Job
from streamkit.job.paths import RECURSIVE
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
    listener: Listener

    def __post_init__(self) -> None:
        # Properties that choose the cluster must reach `hadoop fs` and `yarn` as well as the job.
        chosen = {n: v for n, v in self.options.properties.items() if n.startswith(("fs.", "dfs.", "yarn.", "hadoop."))}
        client = replace(self.client, generic=[f"-D{name}={value}" for name, value in chosen.items()])
        conf = job_wide_conf(self.job, self.options)
        self.files = ClusterFiles(client, conf.get_bool(RECURSIVE, False))
        self._backend = ClusterBackend(client, Yarn(client, chosen), self.files, self.job)

    def flow(self, patterns: Sequence[str], work: str) -> Flow:
        return Flow(self.job, self.options, patterns, work, self._backend, self.listener)

    def on_cluster_paths(self, inputs: Sequence[str], output: str) -> Summary:
        started, files = time.monotonic(), self.files
        patterns = [files.qualified(path) for path in inputs]
        path, overwrite = literal(files.qualified(output)), self.options.overwrite
        # Asking whether the file system is local starts a JVM.
        needed = needed_here(self.job.files, self.job.folder) if overwrite and files.is_local else {}
        destination = Destination(files, path, overwrite, needed, lambda: files.list_inputs(patterns))
        flow = self.flow(patterns, destination.beside(f"work-{os.urandom(6).hex()}"))
        kept = KeptSteps(flow, destination.beside("steps"), files.list_inputs(patterns))
        try:
            kept.run_then(destination.publish)
        finally:
            self._clear(flow.work)
        return Summary.of(flow, destination.path, time.monotonic() - started)

    def on_local_paths(self, inputs: list[Listed], destination: Destination, here: Files, can_resume: bool) -> Summary:
        """Upload the inputs and download the result."""
        started, files = time.monotonic(), self.files
        base = tempfile.gettempdir() + "/" if files.is_local else ""
        work = f"{base}.streamkit-{os.urandom(6).hex()}"
        flow = self.flow([f"{work}/_input/*"], work)
        of_this_output = hashlib.sha256(os.fsencode(destination.path)).hexdigest()[:12]
        kept = KeptSteps(flow, f"{base}.streamkit-{of_this_output}.steps" if can_resume else None, inputs)

        def publish(result: str) -> None:
            holder = destination.beside(f"download-{os.urandom(6).hex()}")
            os.makedirs(holder)
            try:
                with tempfile.TemporaryDirectory() as plain:  # `hadoop fs` cannot be told every name
                    os.symlink(holder, f"{plain}/holder")
                    files.download(result, f"{plain}/holder/output")
                for checksum in Path(holder).rglob(".*.crc"):
                    checksum.unlink()
                destination.publish(f"{holder}/output")
            finally:
                here.remove(holder)

        with ExitStack() as cleanup:
            cleanup.callback(self._clear, work)
            links = tempfile.mkdtemp()
            cleanup.callback(shutil.rmtree, links)
            _link_inputs(inputs, Path(links))
            files.upload(links, f"{work}/_input")
            kept.run_then(publish)
        return Summary.of(flow, destination.path, time.monotonic() - started)

    def _clear(self, work: str) -> None:
        try:
            self.files.remove(work)
        except StreamkitError as error:
            self.listener.warning(f"{work} is left on the cluster. {error}")


def _link_inputs(inputs: list[Listed], folder: Path) -> None:
    """Files keep their names, which mappers may read, so namesakes go into different folders."""
    (folder / "0").mkdir()
    seen: dict[str, int] = {}
    for file in inputs:
        name = posixpath.basename(file.path)
        seen[name] = seen.get(name, -1) + 1
        (folder / str(seen[name])).mkdir(exist_ok=True)
        os.symlink(file.path, folder / str(seen[name]) / name)
