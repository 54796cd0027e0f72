"""Carrying out `streamkit submit`, which joins this machine's files to the cluster backend."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from streamkit.cluster import dry_run, preflight, site
from streamkit.cluster.client import Client, NoHadoop
from streamkit.cluster.links import ODD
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
from streamkit.local.files import LocalFiles
from streamkit.local.inputs import input_patterns, refuse_misread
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
    libjars: tuple[str, ...]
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
        archives = [_shipped_uri("--archive", archive) for archive in self.archives]
        self.options = Options(self.reducers, properties, self.overwrite, self.resume, self.python, archives)
        self.options.libjars = [_shipped_uri("--libjars", jar) for jars in self.libjars for jar in jars.split(",")]
        self.options.on_cluster = True
        self._here = LocalFiles(Conf())

    def commands(self) -> Iterator[str]:
        self._prepare(None)
        client = None
        with suppress(NoHadoop):
            client = Client.find(self.hadoop, self.streaming_jar)
        settings = site.read_site(client) if client else {}
        self.options.defaults = site.pins(self.job, self.options, only_for=settings)
        site.refuse_what_cannot_be_pinned(self.job, self.options, settings)
        if self.local_paths:
            return dry_run.commands_with_copies(self.job, self.options, client, self._local_inputs(None), self.output)
        sizes = None
        if client:
            with suppress(StreamkitError):  # the input need not be there yet
                listed = self._submission(client).files.list_inputs(self.inputs)
                sizes = [file.size for file in listed]
        return dry_run.commands_for(self.job, self.options, client, self.inputs, sizes, self.output)

    def submit(self, report: Callable[[Summary], None]) -> None:
        with ExitStack() as cleanup:
            scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            self._prepare(scratch)
            client = Client.find(self.hadoop, self.streaming_jar)
            self.options.defaults = site.pins(self.job, self.options)
            if not self.temporary_cluster:
                site.refuse_what_cannot_be_pinned(self.job, self.options, site.read_site(client))
                if not self.local_paths:
                    return report(self._submission(client).on_cluster_paths(self.inputs, self.output))
            inputs = self._local_inputs(scratch)
            needed = needed_here(self.job.files, self.job.folder)
            destination = Destination(self._here, os.path.abspath(self.output), self.overwrite, needed, lambda: inputs)
            if self.temporary_cluster:
                self.listener.note(f"Starting HDFS and YARN with {self.temporary_cluster} node manager(s).")
                client = cleanup.enter_context(temporary_cluster(client, self.temporary_cluster))
            try:
                report(self._submission(client).on_local_paths(inputs, destination, not self.temporary_cluster))
            except StreamkitError as error:
                self._linger(client, f"{explain(error)}\n")
                raise
            self._linger(client)

    def _submission(self, client: Client) -> Submission:
        return Submission(self.job, self.options, client, self._here, self.listener)

    def _prepare(self, library_folder: Path | None) -> None:
        self.options.library = library_for(self.job, library_folder)
        preflight.inspect(self.job, self.options, self.allow_large, self.listener)

    def _local_inputs(self, spool: Path | None) -> list[Listed]:
        conf = job_wide_conf(self.job, self.options)
        listed = LocalFiles(conf).list_inputs(input_patterns(self.inputs, spool))
        refuse_misread(listed, conf)
        return listed

    def _linger(self, client: Client, news: str = "") -> None:
        if self.keep:
            self.listener.note(f"{news}The cluster stays for {self.keep:g} s. Enter it with:\n  {how_to_enter(client)}")
            time.sleep(self.keep)


def _shipped_uri(option: str, given: str) -> str:
    path, _, name = given.rpartition("#") if "#" in given and not os.path.isfile(given) else (given, "", "")
    if scheme := SCHEME.match(path):
        path = unquote(path[scheme.end() :])
    name = name or os.path.basename(path)
    if option == "--archive" and (odd := ODD.search(name)):
        raise UsageError(f"Hadoop would mangle the {odd[0]!r} in the name {name}. Give another, as in FILE#env.")
    if scheme and not given.startswith("file:"):
        if not (odd := ODD.search(path)):
            return given
        if option == "--libjars":
            raise UsageError(f"Hadoop would mangle the {odd[0]!r} in {given}. Rename it, or give a local copy.")
        return f"{scheme[0]}{quote(path)}#{name}"
    if not os.path.isfile(path):
        raise UsageError(f"{option} names {path}, which does not exist.")
    return file_uri(os.path.abspath(path), name if option == "--archive" else os.path.basename(path))
