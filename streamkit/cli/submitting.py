"""Carrying out `streamkit submit`, which joins this machine's files to the cluster backend."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from streamkit.cluster import dry_run, preflight
from streamkit.cluster.client import Client, NoHadoop
from streamkit.cluster.submit import Submission, cluster_properties
from streamkit.cluster.temporary import how_to_enter, temporary_cluster
from streamkit.errors import StreamkitError, UsageError
from streamkit.job.arguments import Options, file_uri, job_wide_conf
from streamkit.job.backend import Listed
from streamkit.job.conf import Conf
from streamkit.job.destination import Destination, needed_here
from streamkit.job.events import Listener
from streamkit.job.folder import load_job
from streamkit.job.library import library_for
from streamkit.job.paths import SCHEME
from streamkit.job.summary import Summary
from streamkit.report.errors import explain


@dataclass
class Request:
    name: str
    inputs: list[str]
    output: str
    listener: Listener
    reducers: int | None
    properties: dict[str, str]
    local_paths: bool
    overwrite: bool
    resume: bool
    python: str | None
    archives: tuple[str, ...]
    allow_large: bool
    resource_manager: str | None
    fs: str | None
    hadoop: str | None
    streaming_jar: str | None
    temporary_cluster: int | None
    keep: float | None
    dry_run: bool

    def __post_init__(self) -> None:
        if not all([*self.inputs, self.output]):
            raise UsageError("A path is empty. Look for an unset variable.")
        self.job = load_job(self.name)
        properties = cluster_properties(self.resource_manager, self.fs) | self.properties
        archives = list(map(_archive_uri, self.archives))
        self.options = Options(self.reducers, properties, self.overwrite, self.resume, self.python, archives)

    def commands(self) -> Iterator[str]:
        self._prepare(None)
        client = None
        with suppress(NoHadoop):
            client = Client.find(self.hadoop, self.streaming_jar)
        if self.local_paths:
            return dry_run.commands_with_copies(self.job, self.options, client, self._local_inputs(None), self.output)
        sizes = None
        if client:
            with suppress(StreamkitError):  # the input need not be there yet
                listed = Submission(self.job, self.options, client, self.listener).files.list_inputs(self.inputs)
                sizes = [file.size for file in listed]
        return dry_run.commands_for(self.job, self.options, client, self.inputs, sizes, self.output)

    def submit(self, report: Callable[[Summary], None]) -> None:
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            self._prepare(scratch)
            client = Client.find(self.hadoop, self.streaming_jar)
            if not self.local_paths and not self.temporary_cluster:
                report(
                    Submission(self.job, self.options, client, self.listener).on_cluster_paths(self.inputs, self.output)
                )
                return
            from streamkit.local.files import LocalFiles

            here, inputs = LocalFiles(Conf()), self._local_inputs(scratch)
            needed = needed_here(self.job.files, self.job.folder)
            destination = Destination(here, os.path.abspath(self.output), self.overwrite, needed, lambda: inputs)
            if self.temporary_cluster:
                self.listener.note(f"Starting HDFS and YARN with {self.temporary_cluster} node manager(s).")
                client = cleanup.enter_context(temporary_cluster(client, self.temporary_cluster))
            submission = Submission(self.job, self.options, client, self.listener)
            try:
                report(submission.on_local_paths(inputs, destination, here, can_resume=not self.temporary_cluster))
            except StreamkitError as error:
                self._linger(client, f"{explain(error)}\n")
                raise
            self._linger(client)

    def _prepare(self, library_folder: Path | None) -> None:
        self.options.library = library_for(self.job, library_folder)
        preflight.inspect(self.job, self.options, self.allow_large, self.listener)

    def _local_inputs(self, spool: Path | None) -> list[Listed]:
        from streamkit.local.files import LocalFiles
        from streamkit.local.inputs import input_patterns, refuse_misread

        conf = job_wide_conf(self.job, self.options)
        listed = LocalFiles(conf).list_inputs(input_patterns(self.inputs, spool))
        refuse_misread(listed, conf)
        return listed

    def _linger(self, client: Client, news: str = "") -> None:
        if self.keep:
            self.listener.note(f"{news}The cluster stays for {self.keep:g} s. Enter it with:\n  {how_to_enter(client)}")
            time.sleep(self.keep)


def _archive_uri(archive: str) -> str:
    path, _, name = archive.partition("#")
    if SCHEME.match(path):
        return archive
    if not os.path.isfile(path):
        raise UsageError(f"--archive names {path}, which does not exist.")
    return file_uri(os.path.abspath(path), name or os.path.basename(path))
