"""Paths as a Hadoop command line writes them."""

import os
import posixpath
import re
from collections.abc import Sequence
from itertools import groupby

from streamkit.errors import LaunchError, Unsupported, UsageError

SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(//[^/]*|(?=/))")  # It includes the host.
_REMOTE = re.compile(r"(s3[an]?|gs|abfss?|s?webhdfs)://")


def is_remote(path: str) -> bool:
    """Say whether a path is on an object store, or on an HDFS that is reached over HTTP."""
    return bool(_REMOTE.match(path))


def split_uri(uri: str) -> tuple[str, str]:
    """Return a remote URI's scheme and host, and its path from the top."""
    scheme, _, rest = uri.partition("://")
    host, _, path = rest.partition("/")
    # A secret key may have a slash in it. Neither message repeats the URI.
    if re.match(r"[^/@]*:(?!\d+(/|$))[^@]*@", rest) or "?" in host:
        raise UsageError(f"A {scheme}:// path must hold no key or option. Give those in the client's own variables.")
    if not host:
        raise UsageError(f"A {scheme}:// path needs a bucket or a host after its two slashes.")
    return f"{scheme}://{host}", posixpath.normpath("/" + path.lstrip("/"))


def canonical(uri: str) -> str:
    """Return one spelling for the several schemes that name one store."""
    return re.sub(r"^s3[an]:", "s3:", re.sub(r"^abfss:", "abfs:", uri))


def local_path(text: str) -> str:
    """Return a path or a `file:` URI as a path, and refuse other file systems."""
    if not text:
        raise UsageError("A path is empty. Look for a stray comma, a space beside a comma, or an unset variable.")
    if text.startswith("hdfs:/"):
        raise UsageError(
            f"{text} is on HDFS. Reach a cluster's as webhdfs://NAMENODE:9870/PATH, run the job there with "
            "`streamkit submit`, or use a stand-in on this machine under `streamkit env`."
        )
    if not is_remote(text) and is_remote(mended := text.replace(":/", "://", 1)):
        raise UsageError(f"Write {''.join(split_uri(mended))}, with two slashes. In Python, give a str and not a Path.")
    if (scheme := SCHEME.match(text)) and not text.startswith("file:"):
        raise Unsupported(f"The file system {scheme[0].partition(':')[0]}://, in this place,")
    if re.match(r"file:(?!/)", text):
        raise UsageError(f"{text} is not a URI that Hadoop reads. Leave out `file:`, or give the whole path after it.")
    if re.match(r"file://(?!/|localhost/)", text):
        raise UsageError(f"{text} names a host. Write a path of this machine with three slashes: file:///...")
    return re.sub(r"^file:(//(localhost)?(?=/))?", "", text)


def escape_glob(path: str) -> str:
    """Return the -input value that names this one path."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path).replace(",", "{\\,}")


def unescape_glob(pattern: str) -> str:
    return re.sub(r"\\(.)", r"\1", pattern.replace("{\\,}", ","))


def is_marker(path: str) -> bool:
    """Say whether a path is one of those that Hadoop leaves beside a job's parts."""
    return bool(re.fullmatch(r"_SUCCESS|_logs|_temporary|\..+\.crc", posixpath.basename(path)))


def without_markers(words: Sequence[str]) -> list[str]:
    """Leave out the markers that a shell put among their folder's other files, as it does for `out/*`."""
    kept: list[str] = []
    for _, group in groupby(words, posixpath.dirname):
        neighbours = list(group)
        kept += [word for word in neighbours if not is_marker(word)] or neighbours
    return kept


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
        if source == "-file" and "," in path:
            hint = " Give -file its paths with spaces between them, and no commas."
        error = UsageError if source.startswith("-") else _MissingAtLaunch
        raise error(f"{source} names {path}, which does not exist.{hint}")
    return absolute
