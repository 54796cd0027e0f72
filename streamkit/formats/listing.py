"""From -input patterns to files."""

import os
import stat
from collections.abc import Iterable, Iterator

from streamkit.errors import LaunchError, StreamkitError
from streamkit.formats import globs
from streamkit.formats.stamps import InputFile as InputFile
from streamkit.job.conf import Conf
from streamkit.job.flags import misplaced_generic
from streamkit.job.paths import RECURSIVE, escape_glob

_IGNORE_SUBFOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs"


def is_hidden(path: str) -> bool:
    return os.path.basename(path).startswith(("_", "."))


def list_inputs(patterns: Iterable[str], conf: Conf) -> list[InputFile]:
    """Patterns in the order given, and each folder by name."""
    files = []
    for pattern in patterns:
        try:
            matches = globs.expand(pattern)
        except OSError as error:
            raise LaunchError(f"The input {error.filename or pattern} cannot be read: {error.strerror}.") from None
        visible = [path for path in matches if not is_hidden(path)]
        if matches and not visible:
            raise LaunchError(f"Hadoop skips the input {pattern}, since its name starts with `_` or `.`. Rename it.")
        if not matches:
            raise LaunchError(f"The input {pattern} {_why_unmatched(pattern)}".rstrip())
        for path in visible:
            for file in _files_at(path, conf, depth=0):
                files.append(file)
                globs.refuse_too_many(len(files), pattern)
    return files


def _why_unmatched(pattern: str) -> str:
    if os.path.lexists(pattern):
        return f"is a pattern to Hadoop, and matches nothing. For the file of that name, write {escape_glob(pattern)}"
    return f"does not exist. {misplaced_generic(pattern) or ''}"


def _files_at(path: str, conf: Conf, depth: int) -> Iterator[InputFile]:
    try:
        status = os.stat(path)
        names = sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else []
        file = InputFile.at(path) if stat.S_ISREG(status.st_mode) else None
    except OSError as error:
        raise LaunchError(f"The input {path} cannot be read: {error.strerror}.") from None
    if file:
        if ":" in os.path.basename(path):
            raise StreamkitError(f"Hadoop cannot read a file with a colon in its name. Rename {path}.")
        yield file
    elif not stat.S_ISDIR(status.st_mode):
        raise LaunchError(f"The input {path} is a pipe or a device, which cannot be split. Save it to a file first.")
    elif not depth or conf.get_bool(RECURSIVE, False):
        for name in names:
            if not is_hidden(name):
                yield from _files_at(os.path.join(path, name), conf, depth + 1)
    elif not conf.get_bool(_IGNORE_SUBFOLDERS, False):
        raise LaunchError(f"{path} is a folder inside an input folder. To read it too, add -D {RECURSIVE}=true.")
