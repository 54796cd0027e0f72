"""Paths as a Hadoop command line writes them."""

import os
import re
from typing import NamedTuple
from urllib.parse import unquote

from streamkit.errors import LaunchError, Unsupported, UsageError

RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive"
SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(//[^/]*|(?=/))")  # with the authority


class Shipped(NamedTuple):
    path: str  # absolute
    name: str  # in the task's folder


class _MissingAtLaunch(LaunchError):
    """A file that a property names is missing. Hadoop finds that later than a flag's, and has another code for it."""

    exit_code = 2


def local_path(text: str) -> str:
    """Return a path or a `file:` URI as a path, and refuse other file systems."""
    if not text:
        raise UsageError("A path is empty. Look for a stray comma or an unset variable.")
    if SCHEME.match(text) and not text.startswith("file:"):
        raise Unsupported(f"The file system of {text}")
    if re.match(r"file:(?!/)", text):
        raise UsageError(f"{text} is not a URI that Hadoop reads. Leave out `file:`, or give the whole path after it.")
    if re.match(r"file://(?!/|localhost/)", text):
        raise UsageError(f"{text} names a host. Write a path of this machine with three slashes: file:///...")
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


def split_escaped(text: str) -> list[str]:
    """Cut a property's list of paths, in which a backslash escapes a comma or a backslash."""
    if re.search(r"\\", re.sub(r"\\[\\,]", "", text)):
        raise UsageError(f"In the list of paths {text}, a backslash may only precede a comma or a backslash.")
    return [re.sub(r"\\(.)", r"\1", piece) for piece in re.findall(r"(?:\\.|[^,])+", text)]


def require_jars(value: str) -> None:
    """Hadoop checks the files of -libjars before it starts. Those on other file systems are taken on trust."""
    for entry in value.rstrip(",").split(","):
        if SCHEME.match(entry) and not entry.startswith("file:"):
            continue
        path = shipped_from_uris("-libjars", entry.removesuffix("*") or ".")[0].path
        if entry.endswith("*") and not any(name.endswith((".jar", ".JAR")) for name in os.listdir(path)):
            raise UsageError(f"-libjars names {entry}, which matches no jar.")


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
        error = UsageError if flag.startswith("-") else _MissingAtLaunch
        raise error(f"{flag} names {path}, which does not exist.{hint}")
    if name.startswith("/") or ".." in name.split("/"):
        raise UsageError(f"The link name in {flag} {path}#{name} must lie inside the task's folder.")
    return Shipped(absolute, name or os.path.basename(absolute))
