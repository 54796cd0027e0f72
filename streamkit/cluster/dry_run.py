"""The Hadoop commands that `submit --dry-run` prints for a person to paste."""

import os
import shlex
from collections.abc import Sequence

from streamkit.cluster import file_lists
from streamkit.cluster.client import Client
from streamkit.cluster.siblings import code_of, with_siblings
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Job, Options
from streamkit.storage.files import InputFile
from streamkit.storage.links import Links, plain_root
from streamkit.workflow.driver import planned_commands


def pasted_commands(
    job: Job,
    options: Options,
    client: Client | None,
    patterns: Sequence[str] | None,
    inputs: list[InputFile] | None,
    output: str,
) -> list[str]:
    """Return the commands. Without `patterns`, they also upload `inputs` and download the result to `output`."""
    links = Links(f"{plain_root()}/streamkit-{os.urandom(6).hex()}")
    program = [client.hadoop, "jar", client.streaming_jar] if client else ["mapred", "streaming"]
    chosen = [f"-D{name}={value}" for name, value in options.properties.items() if name == Conf.file_system]

    def fs(*arguments: str) -> str:
        return shlex.join([client.hadoop if client else "hadoop", "fs", *chosen, *arguments])

    def streaming(step: StreamingJob) -> list[str]:
        runnable = file_lists.from_list(with_siblings(step, code_of(job)), options)
        return [*program, *links.apply(runnable).to_argv()]

    def around(step: StreamingJob, command: str) -> list[str]:
        if not file_lists.needs_list(step):
            return [command]
        return [file_lists.listing_command(step, fs), command, fs("-rm", "-skipTrash", file_lists.list_of(step))]

    if patterns:
        commands = list(planned_commands(job, options, patterns, inputs, output.rstrip("/"), streaming, around))
    else:
        work = f"streamkit-{os.urandom(4).hex()}"
        uris: dict[str, list[str]] = {}  # by folder, so that files of one name stay apart
        for file in inputs or ():
            uris.setdefault(os.path.dirname(file.path), []).append(links.uri(file.path))
        targets = [f"{work}/input/{number}" for number in range(len(uris))]
        commands = [fs("-mkdir", "-p", *targets)]
        commands += (fs("-put", *some, target) for some, target in zip(uris.values(), targets, strict=True))
        commands += planned_commands(job, options, [f"{work}/input/*"], inputs, f"{work}/output", streaming, around)
        commands.append(fs("-get", f"{work}/output", links.uri(os.path.abspath(output))))
        commands.append(fs("-rm", "-r", "-skipTrash", work))
    if not links.by_path:
        return commands
    why = "# Hadoop misreads paths with spaces or punctuation, so it is given links."
    linking = [shlex.join(["ln", "-s", *pair]) for pair in links.by_path.items()]
    return [why, f"mkdir -m 700 {links.folder}", *linking, *commands, f"rm -r {links.folder}"]
