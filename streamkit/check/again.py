"""The command that shows a finding again. What it needs of the scratch folder is copied among the logs."""

import os
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from streamkit.check.sample import Line, save
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.folder import bundled_jobs
from streamkit.job.model import Job, Options


def command(arguments: list[str], liberty: str, seed: int) -> str:
    options = ["--seed", str(seed)] if seed else []
    options += [] if liberty == "none" else ["--only", liberty]
    return shlex.join(["streamkit", "check", *options, *arguments])


def job_arguments(job: Job, options: Options, inputs: list[str], lines: list[Line] | None, folder: Path) -> list[str]:
    """Name a job folder or a one-file job, and its input: `lines` saved in `folder`, or else `inputs`."""
    path = job.file or job.folder
    if bundled_jobs().get(job.name) == path and not os.path.exists(job.name):
        name = job.name
    else:
        name = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    if lines:
        saved = save(lines, folder)
        inputs = [escape_glob(saved[0])] if len(saved) == 1 else [f"{escape_glob(str(folder))}/*"]
    defined = [word for pair in options.properties.items() for word in ("-D", "=".join(pair))]
    python = ["--python", options.python] if options.python else []
    return [f"./{name}" if name.startswith("-") else name, *inputs, *defined, *python]


def streaming_arguments(job: StreamingJob, scratch: Path, lines: list[Line] | None, folder: Path) -> list[str]:
    """Spell out one step as Hadoop Streaming arguments. Its input is `lines`, if there are any."""

    def kept(name: str) -> str:
        path = Path(name.removeprefix("file://"))
        if not path.is_relative_to(scratch):
            return name
        copy = folder / path.relative_to(scratch)
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
        return str(copy)

    files, cached = ([Shipped(kept(path), name) for path, name in some] for some in (job.files, job.cached_files))
    inputs = map(kept, job.inputs) if lines is None else map(escape_glob, save(lines, folder / "input"))
    return replace(job, inputs=list(inputs), output="", files=files, cached_files=cached).to_argv()
