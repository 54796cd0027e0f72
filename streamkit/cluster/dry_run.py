"""The commands that `submit` stands for, for a person to paste."""

import os
import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from streamkit.cluster.client import Client
from streamkit.cluster.links import ODD, plain_root, with_plain_uris
from streamkit.job.arguments import Options
from streamkit.job.backend import Listed
from streamkit.job.dry_run import planned_commands
from streamkit.job.model import Job


def commands_for(
    job: Job, options: Options, client: Client | None, patterns: Sequence[str], sizes: list[int] | None, output: str
) -> Iterator[str]:
    program = [client.hadoop, "jar", client.streaming_jar] if client else ["mapred", "streaming"]
    folder = _new_folder()
    links: dict[str, str] = {}
    commands = [
        line if line.startswith("#") else shlex.join(with_plain_uris(shlex.split(line), folder, links))
        for line in planned_commands(program, job, options, patterns, sizes, output.rstrip("/"))
    ]
    return _among_links(commands, folder, links)


def commands_with_copies(
    job: Job, options: Options, client: Client | None, inputs: list[Listed], output: str
) -> Iterator[str]:
    """For --local-paths."""
    default_fs = [f"-Dfs.defaultFS={uri}" for uri in filter(None, [options.properties.get("fs.defaultFS")])]
    fs = [client.hadoop if client else "hadoop", "fs", *default_fs]
    work = f"streamkit-{os.urandom(4).hex()}"
    holder = _new_folder()
    links: dict[str, str] = {}

    def uri(path: str) -> str:
        folder, name = os.path.split(path)
        if ODD.search(folder):
            folder = links.setdefault(folder, f"{holder}/{len(links)}")
        return f"file://{folder}/{quote(name, errors='surrogateescape')}"

    folders = {folder: f"{work}/input/{n}" for n, folder in enumerate({os.path.dirname(f.path): 0 for f in inputs})}
    commands = [shlex.join([*fs, "-mkdir", "-p", *folders.values()])]
    for folder, target in folders.items():
        uris = [uri(file.path) for file in inputs if os.path.dirname(file.path) == folder]
        commands.append(shlex.join([*fs, "-put", *uris, target]))
    commands += commands_for(
        job, options, client, [f"{work}/input/*"], [file.size for file in inputs], f"{work}/output"
    )
    commands.append(shlex.join([*fs, "-get", f"{work}/output", uri(os.path.abspath(output))]))
    commands.append(shlex.join([*fs, "-rm", "-r", "-skipTrash", work]))
    return _among_links(commands, holder, links)


def _new_folder() -> str:
    return f"{plain_root()}/streamkit-{os.urandom(6).hex()}"


def _among_links(commands: list[str], folder: str, links: dict[str, str]) -> Iterator[str]:
    if links:
        yield "# Hadoop misreads paths with spaces or punctuation, so it is given links."
        yield f"mkdir -m 700 {folder}"
        yield from (shlex.join(["ln", "-s", path, link]) for path, link in links.items())
    yield from commands
    if links:
        yield f"rm -r {folder}"
