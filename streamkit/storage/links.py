"""Paths on this machine that are plain: they have no spaces or punctuation that Hadoop would misread.

Hadoop decodes the URIs of -files, -archives and -libjars and then parses them again, so no spelling gets a space or
a percent sign through. It is given symbolic links instead.
"""

import os
import re
import tempfile
from dataclasses import replace
from urllib.parse import quote

from streamkit.errors import StreamkitError
from streamkit.hadoop.paths import local_path
from streamkit.hadoop.streaming import Shipped, StreamingJob

ODD = re.compile(r"[^\w./+=@-]", re.ASCII)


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


class Links:
    """Plain names, in one folder, for paths that Hadoop would misread. The caller makes the links."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.by_path: dict[str, str] = {}

    def plain(self, path: str) -> str:
        """Return the path if it is plain, or else a link. The link keeps the suffix, which marks an archive."""
        if not ODD.search(path):
            return path
        name = ODD.sub("_", os.path.basename(path))
        return self.by_path.setdefault(path, f"{self.folder}/{len(self.by_path)}-{name}")

    def uri(self, path: str) -> str:
        """Return a URI for `hadoop fs` that keeps the file's own name."""
        folder, name = os.path.split(path)
        return f"file://{self.plain(folder)}/{quote(name, errors='surrogateescape')}"

    def apply(self, job: StreamingJob) -> StreamingJob:
        """Return the job with plain paths for all that it ships."""

        def linked(entry: Shipped) -> Shipped:
            return Shipped.of(self.plain(local_path(entry.path)), entry.name) if entry.path[:5] == "file:" else entry

        # The client would take a jar's #name for a part of its path.
        jars = [Shipped(path, os.path.basename(path)) for path, _ in map(linked, job.libjars)]
        job = replace(job, files=list(map(linked, job.files)), archives=list(map(linked, job.archives)), libjars=jars)
        # No link can stand for a path on the cluster, but the property behind -archives is parsed only once.
        if "%" in (uris := ",".join(entry.uri(always_named=True) for entry in job.archives)):
            return replace(job, archives=[], properties=job.properties | {"tmparchives": uris})
        return job
