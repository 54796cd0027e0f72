"""Running one step on Hadoop."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamkit.cluster import file_lists
from streamkit.cluster.client import Client
from streamkit.cluster.client_log import ClientLog, find_failure
from streamkit.cluster.siblings import as_if_started_directly, code_of, copy_code, with_siblings
from streamkit.cluster.yarn import ContainerLogs, configured, fetch_logs
from streamkit.diagnose.failures import diagnose
from streamkit.errors import StreamkitError
from streamkit.events import JobFailed, Listener, StepResult
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Job, Options
from streamkit.job.steps import job_wide_conf
from streamkit.storage.hadoop_fs import HadoopFiles, literal
from streamkit.storage.links import Links, plain_folder
from streamkit.workflow.flow import Backend


class ClusterBackend(Backend):
    files: HadoopFiles

    def __init__(self, client: Client, job: Job, options: Options) -> None:
        # Properties that choose the cluster must reach `hadoop fs` and `yarn` as well as the job.
        chosen = {n: v for n, v in options.properties.items() if n.startswith(("fs.", "dfs.", "yarn.", "hadoop."))}
        hadoop_fs = partial(client.call, "hadoop", "fs", *(f"-D{name}={value}" for name, value in chosen.items()))
        recursive = job_wide_conf(job, options).recursive or any(map(job.reads_folders, job.steps))
        self.files = HadoopFiles(hadoop_fs, recursive)
        self._nested_files = HadoopFiles(hadoop_fs, recursive=True)
        self._options = options
        self._client = client
        self._yarn = partial(configured, client, chosen)
        self._job = job
        self._code = code_of(job)
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_cancelled = False
        self._has_noted_local_mode = False

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        started, log = time.monotonic(), ClientLog(name, job.reducers, listener)
        files = self._nested_files if file_lists.reads_subfolders(job) else self.files
        listed = file_lists.write_list(job, files) if file_lists.needs_list(job) else None
        try:
            exit_code = self._submit(job, log)
        finally:
            log.end_phase()
        if log.job_id and not log.application and not self._has_noted_local_mode:
            self._has_noted_local_mode = True
            listener.note("The job ran on this machine, in Hadoop's local mode: the client names no YARN cluster.")
        if not exit_code:
            counters = log.counters() if listed is None else file_lists.as_if_read_directly(log.counters(), listed)
            return StepResult(name, time.monotonic() - started, counters)
        if self._is_cancelled or exit_code < 0:
            if log.application:
                self._kill(log.application, listener)
            raise StreamkitError(f"The client of step {name} was stopped.")
        if not (failure := find_failure(log, job.commands, self._fetch_logs)):
            raise StreamkitError(f"Hadoop could not run step {name}:\n{log.complaint()}")
        failure.step = name
        shipped = [Shipped(str(self._job.folder / file), file) for file in self._job.files]
        shipped += [Shipped(path.removeprefix("file://"), link) for path, link in job.archives]
        as_if_started_directly(failure)
        file_lists.name_the_file(failure, listed or [])
        diagnose(failure, replace(job, files=shipped), self._job.folder, on_cluster=True)
        raise JobFailed(failure, int(failure.attempt.split("_")[5]) + 1 if failure.attempt.count("_") == 5 else 1)

    def join_files(self, folder: str, target: str) -> None:
        if (here := self.files.on_this_machine(folder)) and (target_here := self.files.on_this_machine(target)):
            return super().join_files(here, target_here)
        with plain_folder() as holder:
            self.files.run("-getmerge", literal(folder), f"file://{holder}/joined")
            self.files.make_folder(os.path.dirname(target))
            self.files.run("-put", f"file://{holder}/joined", literal(target))

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for process in self._running:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _submit(self, job: StreamingJob, log: ClientLog) -> int:
        """Run the client to its end, and return its exit code."""
        # In local mode the tasks run in the client's folder, so it gets an empty one, as on YARN.
        with plain_folder() as folder, plain_folder() as holder:
            links = Links(holder)
            arguments = links.apply(file_lists.from_list(with_siblings(job, self._code), self._options)).to_argv()
            for path, link in links.by_path.items():
                os.symlink(path, link)
            for name in self._job.files:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            copy_code(job, self._code, folder)
            with self._lock:
                if self._is_cancelled:
                    return -signal.SIGKILL
                jar = self._client.streaming_jar
                process = self._client.start("hadoop", "jar", jar, *arguments, cwd=folder, stderr=subprocess.STDOUT)
                self._running.add(process)
            with process:
                for line in process.stdout or ():
                    log.add(line.decode(errors="replace").rstrip("\r\n"))
                with self._lock:
                    self._running.remove(process)
        return process.returncode

    def _kill(self, application: str, listener: Listener) -> None:
        listener.note(f"Killing {application}.")
        with self._yarn() as client:
            if client.call("yarn", "application", "-kill", application)[0]:
                listener.warning(f"It may still be running: try `yarn application -kill {application}`.")

    def _fetch_logs(self, application: str) -> list[ContainerLogs]:
        with self._yarn() as client:
            return fetch_logs(client, application)
