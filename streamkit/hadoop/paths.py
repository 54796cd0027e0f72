"""Paths as a Hadoop command line writes them."""

import os
import re

from streamkit.errors import LaunchError, Unsupported, UsageError

SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(//[^/]*|(?=/))")  # It includes the host.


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
    """Return the -input value that names this one path."""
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


class _MissingAtLaunch(LaunchError):
    """A file that a property names is missing. Hadoop finds that later than a flag's, and has another code for it."""

    exit_code = 2


def existing_path(source: str, path: str) -> str:
    """Return the absolute path of a file that a flag or a property names."""
    absolute = os.path.abspath(local_path(path))
    if not os.path.exists(absolute):
        hint = " Hadoop expands no patterns there: list the files, with commas." if "*" in path else ""
        error = UsageError if source.startswith("-") else _MissingAtLaunch
        raise error(f"{source} names {path}, which does not exist.{hint}")
    return absolute
