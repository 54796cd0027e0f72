"""A real HDFS, through fsspec's WebHDFS client, as a pyarrow file system."""

import os
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import fsspec
import pyarrow
from pyarrow.fs import FileInfo, FileType, FSSpecHandler, PyFileSystem

from streamkit.storage import stand_in

_TIMEOUT_SECONDS = 20


def connect(root: str) -> PyFileSystem:
    """fsspec reads a token or `kerberos` from its own configuration. Without those, HDFS is told the user's name."""
    address = urlsplit(root)
    is_secure = address.scheme == "swebhdfs"
    is_configured = {"user", "token", "kerberos"} & set(fsspec.config.conf.get("webhdfs", ()))
    user = {} if is_configured and "HADOOP_USER_NAME" not in os.environ else {"user": stand_in.user()}
    port = address.port or (9871 if is_secure else 9870)
    client = fsspec.filesystem(
        "webhdfs", host=address.hostname, port=port, use_https=is_secure, skip_instance_cache=True, **user
    )
    client.session.request = partial(client.session.request, timeout=_TIMEOUT_SECONDS)
    return PyFileSystem(_Handler(client))


class _Handler(FSSpecHandler):  # type: ignore[misc]
    """pyarrow's own handler asks through calls that swallow errors, so a refused folder would look empty or absent."""

    @staticmethod
    def _create_file_info(path: str, info: dict[str, Any]) -> FileInfo:
        kind = FileType.Directory if info["type"] == "directory" else FileType.File
        return FileInfo(path, kind, size=info["size"], mtime_ns=info["modificationTime"] * 1_000_000)

    def get_file_info_selector(self, selector: Any) -> list[FileInfo]:
        listed = self.fs.ls(selector.base_dir, detail=True)
        return [self._create_file_info(info["name"], info) for info in listed if info["pathSuffix"]]

    def open_input_file(self, path: str) -> Any:
        return pyarrow.PythonFile(self.fs.open(path, "rb", cache_type="none"), mode="r")

    def create_dir(self, path: str, recursive: bool) -> None:
        self.fs.mkdir(path)

    def delete_file(self, path: str) -> None:
        self.fs.rm(path)

    def move(self, src: str, dest: str) -> None:
        self.fs.mv(src, dest)
        if self.get_file_info([src])[0].type != FileType.NotFound:  # The client ignores a refusal.
            raise FileExistsError(dest)
