"""The commands that `submit` stands for, for a person to paste."""

import os
import shlex
from collections.abc import Sequence
from urllib.parse import quote

from streamkit.cluster.client import Client
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Job, Options
from streamkit.storage.files import InputFile
from streamkit.storage.links import Links, plain_root
from streamkit.workflow.dry_run import planned_commands


class Pasted:
    def __init__(self, job: Job, options: Options, client: Client | None) -> None:
        self._job, self._options = job, options
        self._hadoop = client.hadoop if client else "hadoop"
        self._program = [client.hadoop, "jar", client.streaming_jar] if client else ["mapred", "streaming"]
        self._links = Links(f"{plain_root()}/streamkit-{os.urandom(6).hex()}")

    def on_cluster_paths(self, patterns: Sequence[str], inputs: list[InputFile] | None, output: str) -> list[str]:
        return self._among_links(self._steps(patterns, inputs, output.rstrip("/")))

    def on_local_paths(self, inputs: list[InputFile], output: str) -> list[str]:
        chosen = self._options.properties.get(Conf.file_system)
        fs = [self._hadoop, "fs", *([f"-D{Conf.file_system}={chosen}"] if chosen else [])]
        work = f"streamkit-{os.urandom(4).hex()}"
        folders = {folder: f"{work}/input/{n}" for n, folder in enumerate({os.path.dirname(f.path): 0 for f in inputs})}
        commands = [shlex.join([*fs, "-mkdir", "-p", *folders.values()])]
        for folder, target in folders.items():
            uris = [self._uri(file.path) for file in inputs if os.path.dirname(file.path) == folder]
            commands.append(shlex.join([*fs, "-put", *uris, target]))
        commands += self._steps([f"{work}/input/*"], inputs, f"{work}/output")
        commands.append(shlex.join([*fs, "-get", f"{work}/output", self._uri(os.path.abspath(output))]))
        return self._among_links([*commands, shlex.join([*fs, "-rm", "-r", "-skipTrash", work])])

    def _steps(self, patterns: Sequence[str], inputs: list[InputFile] | None, output: str) -> list[str]:
        def command(step: StreamingJob) -> list[str]:
            return [*self._program, *self._links.shipping_plainly(step).to_argv()]

        return list(planned_commands(self._job, self._options, patterns, inputs, output, command))

    def _uri(self, path: str) -> str:
        folder, name = os.path.split(path)
        return f"file://{self._links.plain(folder)}/{quote(name, errors='surrogateescape')}"

    def _among_links(self, commands: list[str]) -> list[str]:
        folder, links = self._links.folder, [shlex.join(["ln", "-s", *pair]) for pair in self._links.by_path.items()]
        why = "# Hadoop misreads paths with spaces or punctuation, so it is given links."
        return [why, f"mkdir -m 700 {folder}", *links, *commands, f"rm -r {folder}"] if links else commands
