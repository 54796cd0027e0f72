"""Reading what `hadoop fs` prints. Its stdout may also hold the warnings of a JVM or of a wrapper script."""

import posixpath
import re
from collections import Counter
from typing import NamedTuple

from streamkit.errors import StreamkitError

# The tags tell an answer from a warning. Slashes separate the fields, since no file name can contain one.
STAT_FORMAT = "<stat>%F/%b/%Y/%o/%g/%n/</stat>"
_STAT = re.compile(r"<stat>([a-zA-Z ]+)/(\d+)/(-?\d+)/(\d+)/(.*)/([^/]*)/</stat>")
# The owner and the group lie between the replication and the size. They may be empty or hold spaces.
_ROW = re.compile(r"^([-d])([-rwxtT]{9})\S? +\S+ (?:.*? )?(\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.*)$", re.MULTILINE)


class Status(NamedTuple):
    name: str
    kind: str  # directory, regular file or symlink
    size: int
    modified: int  # in milliseconds
    block_size: int
    group: str


def statuses(output: str) -> list[Status]:
    """Read the output of `-stat STAT_FORMAT`."""
    found = [
        Status(name, kind.lower(), int(size), int(modified), int(block_size), group)
        for kind, size, modified, block_size, group, name in _STAT.findall(output)
    ]
    if len(found) != output.count("<stat>"):
        raise not_understood("-stat", output)
    return found


def listed_files(output: str, stated: list[Status]) -> list[tuple[str, Status]]:
    """Return the path and status of each file in the output of `-ls`.

    Only -ls prints paths, and only -stat prints rows that cannot be mistaken, so the two must agree on every file.
    """
    rows = [
        (path, (posixpath.basename(path), int(size))) for kind, _, size, _, path in _ROW.findall(output) if kind == "-"
    ]
    files = sorted((status for status in stated if status.kind != "directory"), key=lambda status: status.modified)
    if Counter(key for _, key in rows) != Counter((file.name, file.size) for file in files):
        raise not_understood("-ls", output, f" It should list {len(files)} file(s), unless they changed just now.")
    # Files of one name and size cannot be told apart, so each gets the status of the newest.
    newest = {(file.name, file.size): file for file in files}
    return [(path, newest[key]) for path, key in rows]


def listed_tree(output: str, stated: list[Status]) -> list[tuple[str, Status]]:
    """Return the relative path and status of all in one folder's `-ls -R`. `-stat -R` goes in the same order."""
    rows = [(path, kind == "d") for kind, _, _, _, path in _ROW.findall(output)]
    top = rows[0][0].removesuffix(posixpath.basename(rows[0][0])) if rows else ""
    listed = [(posixpath.basename(path), is_folder) for path, is_folder in rows if path.startswith(top)]
    if len(rows) != len(stated) or listed != [(each.name, each.kind == "directory") for each in stated]:
        raise not_understood("-ls", output, f" It should list {len(stated)} name(s), unless they changed just now.")
    return [(path.removeprefix(top), status) for (path, _), status in zip(rows, stated, strict=True)]


def octal_mode(output: str) -> str:
    """Return the mode, such as 0750, from the output of `-ls -d` for one path."""
    if not (row := _ROW.search(output)):
        raise not_understood("-ls", output)
    bits = "".join("0" if letter in "-T" else "1" for letter in row[2])
    return f"{int(row[2][-1] in 'tT')}{int(bits, 2):03o}"


def is_local_file_system(output: str) -> bool:
    """Say whether the output of `-df /` names this machine's file system."""
    if not (uris := re.findall(r"^([a-z][\w+.-]*:/\S*) +-?\d+ ", output, re.MULTILINE)):
        raise not_understood("-df", output)
    return uris == ["file:///"]


def not_understood(command: str, output: str, expected: str = "") -> StreamkitError:
    return StreamkitError(
        f"The answer of `hadoop fs {command}` was not understood, so streamkit does not act on it.{expected} "
        + (f"It ends:\n{output[-500:].rstrip()}" if output.strip() else "It is empty.")
    )
