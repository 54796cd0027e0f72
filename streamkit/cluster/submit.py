"""Running a job folder on Hadoop."""

import os
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from streamkit.cluster import file_lists, site
from streamkit.cluster.backend import ClusterBackend
from streamkit.cluster.client import Client, NoHadoop
from streamkit.cluster.dry_run import pasted_commands
from streamkit.cluster.temporary import how_to_enter, temporary_cluster
from streamkit.cluster.transfer import cluster_route, local_route, upload_inputs, work_folder
from streamkit.diagnose import preflight
from streamkit.diagnose.pitfalls import readable_inputs
from streamkit.errors import LaunchError, StreamkitError, UsageError
from streamkit.events import Listener
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import SCHEME, is_remote
from streamkit.hadoop.streaming import Shipped
from streamkit.job.model import Job, Options
from streamkit.job.steps import job_wide_conf
from streamkit.report.failure import explain
from streamkit.storage.destination import Destination, make_holder, needed_here
from streamkit.storage.files import InputFile
from streamkit.storage.inputs import located
from streamkit.storage.links import ODD
from streamkit.storage.local_files import LocalFiles
from streamkit.workflow.driver import Summary, drive


@dataclass
class Submission:
    """A job to run on Hadoop. The fields from `reducers` on are the options of `streamkit submit`."""

    job: Job
    inputs: Sequence[str]
    output: str
    listener: Listener
    reducers: int | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    local_paths: bool = False
    overwrite: bool = False
    resume: bool = False
    python: str | None = None
    archives: Sequence[str] = ()
    libjars: Sequence[str] = ()
    allow_large: bool = False
    resource_manager: str | None = None
    fs: str | None = None
    hadoop: str | None = None
    streaming_jar: str | None = None
    temporary_cluster: int | None = None
    keep: float | None = None
    skip_bad: int | None = None  # is taken only to be refused

    def __post_init__(self) -> None:
        if self.keep is not None and not self.temporary_cluster:
            raise UsageError("--keep needs --temporary-cluster.")
        self._refuse_with_temporary({"resource-manager": self.resource_manager, "fs": self.fs, "resume": self.resume})
        if not all([*self.inputs, self.output]):
            raise UsageError("A path is empty. Look for an unset variable.")
        for path in filter(
            is_remote, (*self.inputs, self.output) if self.local_paths or self.temporary_cluster else ()
        ):
            raise UsageError(
                f"{located(path)} is not on this machine. Without --local-paths, a cluster reads it itself."
            )
        properties = _cluster_properties(self.resource_manager, self.fs) | dict(self.properties)
        self._options = Options(self.reducers, properties, self.overwrite, self.resume, self.python, on_cluster=True)
        self._options.archives = [_uploaded("--archive", archive) for archive in self.archives]
        self._options.libjars = [_uploaded("--libjars", jar) for jars in self.libjars for jar in jars.split(",")]
        self._conf = job_wide_conf(self.job, self._options)
        if self.skip_bad or self._conf.skip_bad:
            raise UsageError(
                "A cluster cannot search for bad records, so --skip-bad is for `run` alone. Catch the error in the "
                "mapper, and call `reject(line, reason)` from streamkit.task."
            )
        preflight.inspect(self.job, self._options, self.allow_large, self.listener)
        file_lists.inspect_readers(self.job, self._options, self.listener)

    def commands(self) -> list[str]:
        """Return the Hadoop commands that would run the job. This works even where Hadoop is not installed."""
        self._refuse_with_temporary({"dry-run": True})
        job, options, client, listed = self.job, self._options, None, None
        with suppress(NoHadoop):
            client = Client.find(self.hadoop, self.streaming_jar)
        settings = site.read_site(client) if client else {}
        options.defaults = site.pins(job, options, only_for=settings)
        site.refuse_what_cannot_be_pinned(job, options, settings)
        if self.local_paths:
            _, listed = readable_inputs(self.inputs, self._conf, None)
            return pasted_commands(job, options, client, None, listed, located(self.output))
        with suppress(StreamkitError):  # The input need not be there yet.
            listed = ClusterBackend(client, job, options).list_inputs(self.inputs) if client else None
        return pasted_commands(job, options, client, self.inputs, listed, self.output)

    def run(self, on_success: Callable[[Summary], None] = lambda summary: None) -> Summary:
        """Run the job. `on_success` is called before the wait that --keep asks for."""
        job, options, client = self.job, self._options, Client.find(self.hadoop, self.streaming_jar)
        options.defaults = site.pins(job, options)
        if not self.temporary_cluster:
            site.refuse_what_cannot_be_pinned(job, options, site.read_site(client))
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            local = self._local_input_and_output(scratch) if self.local_paths or self.temporary_cluster else None
            if self.temporary_cluster:
                self.listener.note(f"Starting HDFS and YARN with {self.temporary_cluster} node manager(s).")
                client = cleanup.enter_context(temporary_cluster(client, self.temporary_cluster))
            backend = ClusterBackend(client, job, options)
            if local:
                route = local_route(backend.files, *local, bool(self.temporary_cluster), self.listener)
            else:
                route = cluster_route(backend.files, job, self.inputs, self.output, self.overwrite)
            try:
                with work_folder(backend.files, route, self.listener) as route:
                    if local:
                        upload_inputs(backend.files, route)
                    summary = drive(job, options, route, backend, self.listener, scratch)
            except StreamkitError as error:
                self._wait_if_kept(client, f"{explain(error)}\n")
                raise
            on_success(summary)
            self._wait_if_kept(client)
        return summary

    def _local_input_and_output(self, spool: Path) -> tuple[list[InputFile], Destination]:
        _, inputs = readable_inputs(self.inputs, self._conf, spool)
        path, needed = os.path.abspath(located(self.output)), needed_here(self.job.files, self.job.folder)
        destination = Destination(LocalFiles(self._conf), path, self.overwrite, needed, inputs)
        try:  # An output that cannot be made must be found before the job runs.
            make_holder(destination, remove_at_exit=lambda holder: None).rmdir()
        except StreamkitError as error:
            raise LaunchError(str(error)) from None
        return inputs, destination

    def _refuse_with_temporary(self, options: dict[str, object]) -> None:
        for name, value in options.items():
            if value and self.temporary_cluster:
                raise UsageError(f"--{name} cannot go with --temporary-cluster.")

    def _wait_if_kept(self, client: Client, news: str = "") -> None:
        if self.keep:
            self.listener.note(f"{news}The cluster stays for {self.keep:g} s. Enter it with:\n  {how_to_enter(client)}")
            time.sleep(self.keep)


def _cluster_properties(resource_manager: str | None, file_system: str | None) -> dict[str, str]:
    properties = {Conf.file_system: file_system} if file_system else {}
    if resource_manager:
        properties[Conf.framework] = "yarn"
        properties["yarn.resourcemanager.address"] = resource_manager
        # The application master finds the scheduler by this host name.
        properties["yarn.resourcemanager.hostname"] = resource_manager.rpartition(":")[0] or resource_manager
    return properties


def _uploaded(option: str, given: str) -> Shipped:
    """Parse FILE or FILE#NAME. A local file must exist, but a URI on the cluster is not checked."""
    path, _, name = given.rpartition("#") if "#" in given and not os.path.isfile(given) else (given, "", "")
    if scheme := SCHEME.match(path):
        path = unquote(path[scheme.end() :])
    name = name or os.path.basename(path)
    if option == "--archive" and (odd := ODD.search(name)):
        raise UsageError(f"Hadoop would mangle the {odd[0]!r} in the name {name}. Give another, as in FILE#env.")
    if scheme and not given.startswith("file:"):
        if option == "--libjars" and (odd := ODD.search(path)):
            raise UsageError(f"Hadoop would mangle the {odd[0]!r} in {given}. Rename it, or give a local copy.")
        return Shipped(scheme[0] + path, name)
    if not os.path.isfile(path):
        raise UsageError(f"{option} names {path}, which does not exist.")
    return Shipped.of(os.path.abspath(path), name)
