"""The paths that a person writes, and the inputs that they name."""

import os
import re
import select
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

from streamkit.errors import LaunchError, UsageError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import escape_glob, is_remote, local_path, split_commas, split_uri, without_markers
from streamkit.storage import stand_in
from streamkit.storage.files import InputFile
from streamkit.storage.globs import matches_within
from streamkit.storage.layout import REJECTS, is_part, part_order
from streamkit.storage.listing import list_inputs
from streamkit.storage.local import local_file
from streamkit.units import MIB


def located(path: str) -> str:
    """Return a path or a URI as the runner takes it: as a plain path on this machine, or as a remote URI."""
    if is_remote(path):
        return "".join(split_uri(path))
    return stand_in.on_disk(path) if path.startswith("hdfs:/") and stand_in.is_active() else local_path(path)


def located_pattern(pattern: str) -> str:
    """As `located`, where the stand-in's own folder must not be read as a pattern."""
    path = located(pattern)
    is_in_stand_in = pattern.startswith("hdfs:/")
    return escape_glob(stand_in.root()) + path.removeprefix(stand_in.root()) if is_in_stand_in else path


def uri_of(path: str) -> str:
    """Return the URI by which Hadoop would name a located path."""
    if is_remote(path):
        return path
    path = os.path.abspath(path)
    return stand_in.uri_of(path) if stand_in.holds(path) else f"file:{path}"


def input_patterns(inputs: Sequence[str], spool: Path | None) -> list[str]:
    """Return -input patterns for a user's names. One that exists is no pattern. Pipes are saved in `spool`."""
    patterns = []
    for number, name in enumerate(map(located, without_markers(inputs))):
        if is_remote(name):
            patterns.append(escape_glob(",").join(split_commas(name)))
            continue
        if name == "-" or _is_stream(name):
            if not spool:
                raise UsageError("A pipe cannot be read here. Name a file.")
            name = _save(name, spool / f"input-{number}")
        if os.path.lexists(name):
            patterns.append(escape_glob(os.path.abspath(name)))
        else:
            pattern = escape_glob(",").join(split_commas(name))  # Hadoop cuts -input at a comma.
            patterns.append(os.path.join(escape_glob(os.getcwd()), pattern))
    return [each for pattern in patterns for each in _at_any_depth(pattern)]


def _at_any_depth(pattern: str) -> list[str]:
    """Replace a pattern that has `**`, which Hadoop would read as `*`, by the files that it matches."""
    top, *tails = re.split(r"/\*\*(?=/|$)", pattern)
    if len(tails) > 1:
        raise UsageError(f"The input {pattern} may have only one `**`.")
    if not tails or not tails[0].strip("/"):
        return [top]
    files = list_inputs([top], Conf({Conf.recursive: "true"}))
    depth = len((top if is_remote(top) else os.path.normpath(top)).split("/"))
    if found := [file.path for file in files if matches_within(tails[0], file.path.split("/")[depth:])]:
        return list(map(escape_glob, found))
    raise LaunchError(f"The input {pattern} matches no file.")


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
    if is_remote(name):
        from streamkit.storage.stores import store_of

        store = store_of(name)
        if (info := store.info(name)) and not info.is_folder:
            return [store.input_file(info)]
    elif os.path.isfile(path := located(name)):
        return [local_file(path)]
    elif os.path.isdir(path) and os.path.basename(os.path.normpath(path)) == REJECTS:
        name = os.path.join(escape_glob(os.path.abspath(path)), "*")
    return list_inputs(input_patterns([name], None), Conf({Conf.recursive: "true"}))


def parts_of(output: str) -> list[InputFile]:
    """Return the parts of an output folder, wherever it is, in the order of their folders and numbers."""
    files = list_inputs([escape_glob(output)], Conf({Conf.recursive: "true"}))
    parts = [file for file in files if is_part(os.path.relpath(file.path, output))]
    return sorted(parts, key=lambda file: part_order(file.path))
