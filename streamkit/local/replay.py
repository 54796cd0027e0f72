"""A folder from which one command runs a failed attempt again, on its exact input."""

import os
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from streamkit.local import reaper
from streamkit.local.cache import Cache, Program
from streamkit.local.script import Launch
from streamkit.shuffle.lines import Chunk
from streamkit.units import GIB

LARGEST_INPUT = GIB


def save_input(chunks: Iterable[Chunk], path: Path) -> bool:
    """Says whether it was small enough to keep."""
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk.data.data)
            if file.tell() > LARGEST_INPUT:
                return False
    return True


def write_replay(folder: Path, program: Program, launch: Launch, cache: Cache) -> str:
    """Complete a folder that holds `stdin`, and return the command."""
    for name in ("task", "tmp"):
        (folder / name).mkdir()
    if cache.folder.exists():
        shutil.copytree(cache.folder, folder / "files", symlinks=True)

    def moved(text: str) -> str:
        return text.replace(str(cache.folder), str(folder / "files"))

    for name, copy in cache.links.items():
        (folder / "task" / name).parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / "task" / name):
            os.symlink(moved(copy), folder / "task" / name)
    # The caller's own variables, which may hold secrets, are inherited again rather than written down.
    variables = {name: value for name, value in launch.environment.items() if os.environ.get(name) != value}
    del variables[reaper.MARKER]
    variables["TMPDIR"] = str(folder / "tmp")
    for name in ("mapreduce_task_output_dir", "mapred_work_output_dir"):
        variables[name] = f"file:{folder}/output"
    command = [os.path.join(".", moved(program.argv[0])), *map(moved, program.argv[1:])]
    lines = [
        "# Runs the attempt again, with your files as they are now. Arguments replace the command.",
        *(
            f"cp -RLf {shlex.join([original + '/.' * os.path.isdir(original), moved(copy)])} 2>/dev/null && "
            f"chmod -R a+rx {shlex.quote(moved(copy))}"
            for copy, original in cache.originals.items()
        ),
        f"cd {shlex.quote(launch.folder if cache.in_place else str(folder / 'task'))} || exit",
        f"[ $# -gt 0 ] || set -- {shlex.join(command)}",
        " \\\n  ".join(["exec env", *(shlex.quote(f"{name}={value}") for name, value in variables.items())])
        + f' \\\n  "$@" < {shlex.quote(str(folder / "stdin"))}',
    ]
    (folder / "replay.sh").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    return shlex.join(["sh", str(folder / "replay.sh")])
