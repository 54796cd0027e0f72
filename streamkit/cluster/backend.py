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
from streamkit.storage.hadoop_fs import HadoopFiles
from streamkit.storage.links import Links, plain_folder
from streamkit.workflow.flow import Backend


class ClusterBackend(Backend):
    files: HadoopFiles

    def __init__(self, client: Client, job: Job, options: Options) -> None:
        # Properties that choose the cluster must reach `hadoop fs` and `yarn` as well as the job.
        chosen = {n: v for n, v in options.properties.items() if n.startswith(("fs.", "dfs.", "yarn.", "hadoop."))}
        hadoop_fs = partial(client.call, "hadoop", "fs", *(f"-D{name}={value}" for name, value in chosen.items()))
        self.files = HadoopFiles(hadoop_fs, job_wide_conf(job, options).recursive)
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
        try:
            exit_code = self._submit(job, log)
        finally:
            log.end_phase()
        if log.job_id and not log.application and not self._has_noted_local_mode:
            self._has_noted_local_mode = True
            listener.note("The job ran on this machine, in Hadoop's local mode: the client names no YARN cluster.")
        if not exit_code:
            return StepResult(name, time.monotonic() - started, log.counters())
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
        diagnose(failure, replace(job, files=shipped), self._job.folder, on_cluster=True)
        raise JobFailed(failure, int(failure.attempt.split("_")[5]) + 1 if failure.attempt.count("_") == 5 else 1)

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
            arguments = links.apply(with_siblings(job, self._code)).to_argv()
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
