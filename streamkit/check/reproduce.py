"""A command that shows a finding again, on its shrunk input."""

import os
import shlex
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from streamkit.check.sample import Line, save
from streamkit.job.flags import write_flags
from streamkit.job.paths import escape_glob
from streamkit.job.streaming import StreamingJob


def reproducing_command(
    job: StreamingJob, lines: list[Line] | None, options: list[str], scratch: Path, keep_in: Path
) -> str:
    """Whatever the job has in `scratch`, which is about to go, is copied into a folder under `keep_in`."""
    folder = Path(tempfile.mkdtemp(prefix="finding-", dir=keep_in))
    flags = {name: list(values) for name, values in job.flags.items() if name != "output"}
    needed = [entry.path for entry in job.files]
    if lines is None:
        needed += job.inputs
    else:
        flags["input"] = list(map(escape_glob, save(lines, folder / "input")))
    for path in (Path(path) for path in needed if path.startswith(f"{scratch}/")):
        copy = folder / path.relative_to(scratch)
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
    old, new = (quote(os.fsencode(path)) for path in (scratch, folder))
    moved = {name: [value.replace(old, new) for value in values] for name, values in flags.items()}
    return shlex.join(["streamkit", "check", *options, *write_flags(moved)])
