"""Running one step on Hadoop."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from streamkit.cluster.client import Client
from streamkit.cluster.client_log import ClientLog, find_failure
from streamkit.cluster.yarn import Yarn
from streamkit.diagnose.failures import diagnose
from streamkit.errors import StreamkitError
from streamkit.events import JobFailed, Kind, Listener, Phase, StepResult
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
        self._yarn = Yarn(client, chosen)
        self._job = job
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_cancelled = False
        self._has_told_of_local_mode = False

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        started, log = time.monotonic(), ClientLog()
        view = _ProgressView(name, log, job.reducers, listener)
        try:
            exit_code = self._submit(job, log, view)
        finally:
            view.close()
        if log.job_id and not log.application and not self._has_told_of_local_mode:
            self._has_told_of_local_mode = True
            listener.note("The job ran on this machine, in Hadoop's local mode: the client names no YARN cluster.")
        if not exit_code:
            return StepResult(name, time.monotonic() - started, log.counters(name))
        if self._is_cancelled or exit_code < 0:
            self._kill(log, listener)
            raise StreamkitError(f"The client of step {name} was stopped.")
        if not (failure := find_failure(log, self._yarn, job.commands)):
            raise StreamkitError(f"Hadoop could not run step {name}:\n{log.complaint()}")
        failure.step = name
        shipped = [Shipped(str(self._job.folder / file), file) for file in self._job.files]
        failure.advice = diagnose(failure, shipped, self._job.folder)
        raise JobFailed(failure, int(failure.attempt.split("_")[5]) + 1 if failure.attempt.count("_") == 5 else 1)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for process in self._running:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _submit(self, job: StreamingJob, log: ClientLog, view: "_ProgressView") -> int:
        # In local mode the tasks run in the client's folder, so it gets an empty one, as on YARN.
        with plain_folder() as folder, plain_folder() as holder:
            links = Links(holder)
            arguments = links.shipping_plainly(job).to_argv()
            for path, link in links.by_path.items():
                os.symlink(path, link)
            for name in self._job.files:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            with self._lock:
                if self._is_cancelled:
                    return -signal.SIGKILL
                jar = self._client.streaming_jar
                process = self._client.start("hadoop", "jar", jar, *arguments, cwd=folder, stderr=subprocess.STDOUT)
                self._running.add(process)
            with process:
                for line in process.stdout or ():
                    log.add(line.decode(errors="replace").rstrip("\r\n"))
                    view.update()
                with self._lock:
                    self._running.remove(process)
        return process.returncode

    def _kill(self, log: ClientLog, listener: Listener) -> None:
        if log.application:
            listener.note(f"Killing {log.application}.")
            if not self._yarn.kill(log.application):
                listener.warning(f"It may still be running: try `yarn application -kill {log.application}`.")


class _ProgressView:
    """Reports new progress from the client's log."""

    def __init__(self, name: str, log: ClientLog, reducers: int, listener: Listener) -> None:
        self._name = name
        self._log = log
        self._reducers = reducers
        self._listener = listener
        self._phase: Phase | None = None
        self._has_told_of_failure = False

    def update(self) -> None:
        log = self._log
        if log.url and not self._phase:
            if log.application:
                self._listener.note(f"{self._name}: {log.application}, tracked at {log.url}")
            self._begin("map", log.maps or 0)
        if self._phase and self._phase.kind == "map" and self._reducers and log.percent["map"] == 100:
            self._begin("reduce", self._reducers)
        if log.failed_attempts and not self._has_told_of_failure:
            self._has_told_of_failure = True
            self._listener.note(f"{self._name}: {log.failed_attempts[0]} failed, and Hadoop tries again.")

    def close(self) -> None:
        if self._phase:
            self._listener.phase_finished(self._name, self._phase)

    def _begin(self, kind: Kind, tasks: int) -> None:
        self.close()
        self._phase = Phase(kind, tasks, 100, lambda: self._log.percent[kind], lambda: "", in_bytes=False)
        self._listener.phase_started(self._name, self._phase)
