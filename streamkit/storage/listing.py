"""The files that input patterns stand for, on the disk or on a store, by the rules of FileInputFormat."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from typing import Protocol

from streamkit.errors import LaunchError, StreamkitError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import misplaced_generic
from streamkit.hadoop.pasted import paste_fault
from streamkit.hadoop.paths import escape_glob, is_marker, is_remote, split_uri, unescape_glob
from streamkit.hadoop.wording import offer
from streamkit.storage import globs, stand_in
from streamkit.storage.files import InputFile
from streamkit.storage.local import local_file


class InputTree(globs.Tree, Protocol):
    def file_at(self, path: str, block_size: int) -> InputFile | None:
        """Return the file at a path that exists, or None if it is a folder."""


class _DiskTree(globs.Disk):
    def __init__(self, is_in_stand_in: bool) -> None:
        self._is_in_stand_in = is_in_stand_in

    def file_at(self, path: str, block_size: int) -> InputFile | None:
        if self._is_in_stand_in:
            stand_in.refuse_escape(path)
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            return None
        if not stat.S_ISREG(mode):
            raise LaunchError(
                f"The input {path} is a pipe or a device, which cannot be split. Save it to a file first."
            )
        if ":" in os.path.basename(path):
            raise StreamkitError(f"Hadoop cannot read a file with a colon in its name. Rename {path}.")
        return local_file(path, block_size)


def is_hidden(path: str) -> bool:
    return os.path.basename(path).startswith(("_", "."))


def list_inputs(patterns: Iterable[str], conf: Conf) -> list[InputFile]:
    """Return the files that match, in the order of the patterns and then by name."""
    files = []
    for pattern in patterns:
        try:
            for file in _matching_files(pattern, conf):
                files.append(file)
                globs.refuse_too_many(len(files), pattern)
        except OSError as error:
            raise LaunchError(f"The input {error.filename or pattern} cannot be read: {error.strerror}.") from None
    return files


def _matching_files(pattern: str, conf: Conf) -> Iterator[InputFile]:
    tree: InputTree
    if is_remote(pattern):
        from streamkit.storage.stores import StoreTree, store_of

        tree = StoreTree(store_of(pattern))
        matches = globs.expand(split_uri(pattern)[1], tree)
    else:
        tree = _DiskTree(stand_in.holds(unescape_glob(pattern)))
        matches = globs.expand(pattern)
    visible = [path for path in matches if not is_hidden(path)]
    if matches and not visible and all(map(is_marker, matches)):
        folder = os.path.dirname(pattern) or "."
        raise LaunchError(
            f"Hadoop skips the input {pattern}, which is no part of a job's result. If the shell made it of a `*`, "
            f"name the folder {folder} instead, or quote the pattern."
        )
    if matches and not visible:
        raise LaunchError(f"Hadoop skips the input {pattern}, since its name starts with `_` or `.`. Rename it.")
    if not matches:
        raise LaunchError(f"The input {pattern} {_why_unmatched(pattern)} {_on_other_side(pattern)}".rstrip())
    for path in visible:
        yield from _files_at(tree, path, conf, depth=0)


def _files_at(tree: InputTree, path: str, conf: Conf, depth: int) -> Iterator[InputFile]:
    if file := tree.file_at(path, conf.block_size):
        yield file
    elif not depth or conf.recursive:
        for name in sorted(tree.names_in(path)):
            if not is_hidden(name):
                yield from _files_at(tree, os.path.join(path, name), conf, depth + 1)
    elif not conf.ignores_subfolders:
        fix = offer("To read it too, add {}.", Conf.recursive, "true") or "Name the files, or that folder itself."
        raise LaunchError(f"{path} is a folder inside an input folder. {fix}")


def _why_unmatched(pattern: str) -> str:
    if os.path.lexists(pattern):
        return f"is a pattern to Hadoop, and matches nothing. For the file of that name, write {escape_glob(pattern)}"
    if re.search(r"(?<!\\)[*?]", pattern):
        return "matches no file."
    written = pattern.removeprefix(f"{escape_glob(os.getcwd())}/")
    return f"does not exist. {misplaced_generic(pattern) or paste_fault([written])}".rstrip()


def _on_other_side(pattern: str) -> str:
    """Explain an input that is missing in the stand-in and present on the disk, or the other way round."""
    if not stand_in.is_active() or is_remote(pattern):
        return ""
    root, here = escape_glob(stand_in.root()), escape_glob(os.getcwd())
    if pattern.startswith(f"{root}/"):
        written = pattern.removeprefix(root).removeprefix(f"{stand_in.home()}/")
        if globs.expand(written):
            return (
                f"It is on this machine's disk: copy it in with `hdfs dfs -put {written}`, write it as "
                f"file://{os.path.abspath(written)}, or use `streamkit env --local`."
            )
    elif globs.expand(root + (path := stand_in.absolute(pattern.removeprefix(f"{here}/")))):
        return f"It is in the stand-in for HDFS: write it as hdfs://{path}."
    return ""
