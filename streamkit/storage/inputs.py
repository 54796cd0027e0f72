"""The inputs that a person names for a job folder."""

import os
import select
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

from streamkit.errors import UsageError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import escape_glob, local_path, split_commas
from streamkit.storage.files import InputFile
from streamkit.storage.local import list_inputs, local_file
from streamkit.units import MIB


def input_patterns(inputs: Sequence[str], spool: Path | None) -> list[str]:
    """Return -input patterns for a user's names. One that exists is no pattern. Pipes are saved in `spool`."""
    patterns = []
    for number, name in enumerate(map(local_path, inputs)):
        if name == "-" or _is_stream(name):
            if not spool:
                raise UsageError("A pipe cannot be read here. Name a file.")
            name = _save(name, spool / f"input-{number}")
        if os.path.lexists(name):
            patterns.append(escape_glob(os.path.abspath(name)))
        else:
            pattern = escape_glob(",").join(split_commas(name))  # Hadoop cuts -input at a comma.
            patterns.append(os.path.join(escape_glob(os.getcwd()), pattern))
    return patterns


def _is_stream(name: str) -> bool:
    mode = os.stat(name).st_mode if os.path.exists(name) else 0
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or stat.S_ISSOCK(mode)


def _save(name: str, folder: Path) -> str:
    folder.mkdir()
    with (
        open(sys.stdin.fileno() if name == "-" else name, "rb", buffering=0, closefd=name != "-") as source,
        open(folder / "stdin", "wb") as saved,
    ):
        while (data := source.read(MIB)) != b"":
            if data is None:  # Another process has made the pipe non-blocking, and it is empty for now.
                select.select([source], [], [])
            else:
                saved.write(data)
    return saved.name


def files_named(name: str) -> list[InputFile]:
    """Return the files for `cat`. Unlike a job, it reads a hidden file that is named outright."""
    return [local_file(name)] if os.path.isfile(name) else list_inputs(input_patterns([name], None), Conf())
