"""Paths as a Hadoop command line writes them."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from streamkit.errors import Unsupported, UsageError

RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(//[^/]*|(?=/))")  # with the authority


class Shipped(NamedTuple):
    path: str  # absolute
    name: str  # in the task's folder


def local_path(text: str) -> str:
    """Return a path or a `file:` URI as a path, and refuse other file systems."""
    if not text:
        raise UsageError("A path is empty. Look for a stray comma or an unset variable.")
    if SCHEME.match(text) and not text.startswith("file:"):
        raise Unsupported(f"The file system of {text}")
    if re.match(r"file:(?!/)", text):
        raise UsageError(f"{text} is not a URI that Hadoop reads. Leave out `file:`, or give the whole path after it.")
    return re.sub(r"^file:(//(localhost)?(?=/))?", "", text)


def escape_glob(path: str) -> str:
    """The -input value that names this one path."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path).replace(",", "{\\,}")


def split_commas(text: str) -> list[str]:
    """Cut an -input value at the commas that are outside braces."""
    pieces, depth = [""], 0
    for character in text:
        depth += {"{": 1, "}": -1}.get(character, 0)
        if character == "," and depth <= 0:
            pieces.append("")
        else:
            pieces[-1] += character
    return pieces


def shipped_from_uris(flag: str, value: str) -> list[Shipped]:
    """Read `a/b.txt,c#d`."""
    entries = []
    for entry in value.rstrip(",").split(","):
        if bad := re.search(r'[\s"<>\\^`{|}\[\]]|%(?![0-9a-fA-F]{2})', entry):
            raise UsageError(f"Hadoop reads {flag} {entry!r} as a URI, so write {bad[0]!r} as %{ord(bad[0]):02X}.")
        path, _, name = entry.partition("#")
        entries.append(shipped(flag, unquote(path), unquote(name)))
    return entries


def shipped(flag: str, path: str, name: str = "") -> Shipped:
    absolute = os.path.abspath(local_path(path))
    if not os.path.exists(absolute):
        hint = " Hadoop expands no patterns there: list the files, with commas." if "*" in path else ""
        raise UsageError(f"{flag} names {path}, which does not exist.{hint}")
    if name.startswith("/") or ".." in name.split("/"):
        raise UsageError(f"The link name in {flag} {path}#{name} must lie inside the task's folder.")
    return Shipped(absolute, name or os.path.basename(absolute))
