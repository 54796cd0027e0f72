"""The commands that `submit` stands for, for a person to paste."""

import os
import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from streamkit.cluster.client import Client
from streamkit.job.arguments import Options
from streamkit.job.backend import Listed
from streamkit.job.dry_run import planned_commands
from streamkit.job.model import Job


def commands_for(
    job: Job, options: Options, client: Client | None, patterns: Sequence[str], sizes: list[int] | None, output: str
) -> Iterator[str]:
    program = [client.hadoop, "jar", client.streaming_jar] if client else ["mapred", "streaming"]
    return planned_commands(program, job, options, patterns, sizes, output)


def commands_with_copies(
    job: Job, options: Options, client: Client | None, inputs: list[Listed], output: str
) -> Iterator[str]:
    """For --local-paths."""
    default_fs = [f"-Dfs.defaultFS={uri}" for uri in filter(None, [options.properties.get("fs.defaultFS")])]
    fs = [client.hadoop if client else "hadoop", "fs", *default_fs]
    work = f"streamkit-{os.urandom(4).hex()}"
    folders = {folder: f"{work}/input/{n}" for n, folder in enumerate({os.path.dirname(f.path): 0 for f in inputs})}
    yield shlex.join([*fs, "-mkdir", "-p", *folders.values()])
    for folder, target in folders.items():
        uris = [f"file://{quote(file.path)}" for file in inputs if os.path.dirname(file.path) == folder]
        yield shlex.join([*fs, "-put", *uris, target])
    yield from commands_for(job, options, client, [f"{work}/input/*"], [file.size for file in inputs], f"{work}/output")
    yield shlex.join([*fs, "-get", f"{work}/output", f"file://{quote(os.path.abspath(output))}"])
    yield shlex.join([*fs, "-rm", "-r", "-skipTrash", work])
