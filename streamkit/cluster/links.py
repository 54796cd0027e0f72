"""Plain names for files on this machine.

Hadoop decodes the URIs of -files, -archives and -libjars and then parses them again, so no spelling gets a space or
a percent sign through. It is given symbolic links instead.
"""

import os
import re
import tempfile
from collections.abc import Sequence
from urllib.parse import unquote

from streamkit.errors import StreamkitError

ODD = re.compile(r"[^\w./+=@-]", re.ASCII)
_FLAGS = ("-files", "-archives", "-libjars")


def plain_root() -> str:
    """Return $TMPDIR, or another folder for temporary files if Hadoop would misread that path."""
    for folder in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        if not ODD.search(folder) and os.access(folder, os.W_OK):
            return folder
    raise StreamkitError(
        "Hadoop needs a temporary folder with no spaces or punctuation in its path. Set TMPDIR to one."
    )


def plain_folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="streamkit-", dir=plain_root())


def with_plain_uris(arguments: Sequence[str], folder: str, links: dict[str, str]) -> list[str]:
    """Return a command line that ships links in `folder` in place of odd paths.

    The links that it needs are added to `links`, by the path that each stands for. The caller makes them.
    """

    def plain(flag: str, uri: str) -> str:
        location, _, name = uri.partition("#")
        if not location.startswith("file://") or not ODD.search(
            path := unquote(location[7:], errors="surrogateescape")
        ):
            return uri
        # The link keeps the file's suffix, by which Hadoop unpacks an archive.
        own_name = ODD.sub("_", os.path.basename(path))
        link = links.setdefault(path, f"{folder}/{len(links)}-{own_name}")
        # The client would take a jar's #name for a part of its path.
        return f"file://{link}" if flag == "-libjars" else f"file://{link}#{name or own_name}"

    words = list(arguments)
    for place, flag in enumerate(arguments):
        if flag in _FLAGS:
            uris = words[place + 1] = ",".join(plain(flag, uri) for uri in words[place + 1].split(","))
            # No link can stand for a path on the cluster, but the property behind the flag is parsed only once.
            if flag == "-archives" and "%" in uris:
                words[place : place + 2] = "-D", f"tmparchives={uris}"
    return words
