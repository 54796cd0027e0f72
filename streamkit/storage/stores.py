"""Object stores and WebHDFS, through pyarrow's file systems. Credentials are found by those libraries alone."""

import io
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, NamedTuple, TypeVar
from urllib.parse import quote

from pyarrow import ArrowException
from pyarrow.fs import FileSelector, FileSystem, FileType

from streamkit.errors import DataError, LaunchError, StreamkitError, UsageError
from streamkit.hadoop.paths import split_uri
from streamkit.storage import globs
from streamkit.storage.files import Entry, InputFile
from streamkit.storage.read_ahead import ReadAhead
from streamkit.units import KIB, MIB

T = TypeVar("T")

_PAUSES = (0.2, 0.5, 1, 2, 4)  # seconds before each further try
_RETRY_SECONDS = 20  # No further try starts after this long.
_FAILURES = (OSError, ArrowException, RuntimeError, ValueError)  # fsspec raises the last two for a server's errors.
_REFUSED = "access was refused. Check the credentials, and what they may do there"
# The libraries tell these causes apart only in their messages. Any other error may pass, and is retried.
_CAUSES = {
    r"NO_SUCH_BUCKET|NoSuchBucket|[Bb]ucket .*not (found|exist)|ContainerNotFound": "its bucket does not exist",
    r"^PermissionError|ACCESS_DENIED|INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT|[Ee]xpired ?[Tt]oken|status 40[13]\b"
    r"|\b40[13] Client Error|PERMISSION_DENIED|UNAUTHENTICATED|Authoriz|Authenticat": _REFUSED,
    r"^FileNotFoundError|RESOURCE_NOT_FOUND|NO_SUCH_KEY": "it does not exist",
    r"^FileExistsError": "something else is in its place",
}


class StoreError(StreamkitError):
    """A store refused a request, or could not be reached."""


class Info(NamedTuple):
    uri: str
    is_folder: bool
    size: int
    modified: int  # in nanoseconds


class Store:
    """One bucket, container or NameNode. Paths are whole URIs."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._system, self._prefix = _retried(root, "reached", partial(_connect, root))

    def info(self, uri: str) -> Info | None:
        found = _retried(uri, "read", lambda: self._system.get_file_info(self._path(uri)))
        if found.type != FileType.NotFound:
            return _info(uri, found)
        with suppress(_Refused):  # A key that is limited to some folders may not ask about the bucket itself.
            if _retried(uri, "read", lambda: self._system.get_file_info(self._prefix or "/")).type == FileType.NotFound:
                raise StoreError(f"{uri} cannot be used: its bucket does not exist.")
        return None

    def children(self, uri: str) -> list[Info]:
        """Return what a folder holds, by name. The library follows the listing's pages."""
        found = _retried(uri, "listed", lambda: self._system.get_file_info(FileSelector(self._path(uri))))
        return sorted(_info(f"{uri.rstrip('/')}/{each.base_name}", each) for each in found)

    def entries_in(self, uri: str) -> list[Entry] | None:
        """As `Files.entries_in`. A store has no empty folders, only markers that others may have left."""
        if not (info := self.info(uri)):
            return None
        if not info.is_folder:
            return [Entry("", False, 0, "")]
        inside = self.children(uri)
        return [
            Entry(posixpath.basename(each.uri), not each.is_folder, each.size, str(each.modified), each.is_folder)
            for each in inside
        ]

    def glob(self, pattern: str) -> list[Info]:
        tree = StoreTree(self)
        return [info for path in globs.expand(split_uri(pattern)[1], tree) if (info := tree.info(path))]

    @contextmanager
    def opened(self, uri: str, until: int = 0) -> Iterator[BinaryIO]:
        if not (info := self.info(uri)):
            raise StoreError(f"{uri} does not exist.")
        with self.input_file(info).opened(until) as file:
            yield file

    def input_file(self, info: Info, block_size: int = 32 * MIB) -> InputFile:
        first_seen: list[object] = []

        def unchanged() -> Any:
            """Open the object, unless it has changed. A listing has no ETag, so the first one that is seen counts."""
            source = self._system.open_input_file(self._path(info.uri))
            version = source.metadata().get("ETag") or self.info(info.uri)
            first_seen.append(version)
            if source.size() != info.size or version != first_seen[0]:
                raise DataError(f"The input {info.uri} changed while the job ran. Run it again once it is complete.")
            del first_seen[1:]
            return source

        def verified() -> Any:
            try:
                return _retried(info.uri, "read", unchanged)
            except StoreError as error:
                raise DataError(str(error)) from None

        def fetch(source: Any, start: int, length: int) -> bytes:
            try:
                data: bytes = source.read_at(length, start)
                if len(data) != length:
                    raise OSError("it sent fewer bytes than were asked for")
            except _FAILURES:
                unchanged()  # The range may lie beyond the end of a new object, and then no other try would help.
                raise
            return data

        @contextmanager
        def opened(until: int = 0) -> Iterator[BinaryIO]:
            source = verified()

            def fetch_range(start: int, length: int) -> bytes:
                return _retried(info.uri, "read", partial(fetch, source, start, length))

            with io.BufferedReader(ReadAhead(fetch_range, info.size, until), 4 * KIB) as file:
                try:
                    yield file
                except Exception as error:
                    if not isinstance(error, StoreError):  # A change explains any other error, so it replaces that.
                        verified()
                    raise
                verified()

        def tag() -> str:
            verified()
            return str(first_seen[0])

        return InputFile(info.uri, info.size, str(info.modified), block_size, opened, tag)

    def download(self, uri: str, target: str) -> None:
        """Copy a file or a folder to a path on this machine."""
        if not (info := self.info(uri)):
            raise UsageError(f"{uri} is to be shipped, but does not exist.")
        if info.is_folder:
            os.mkdir(target)
            for child in self.children(uri):
                if (name := posixpath.basename(child.uri)) not in ("", ".", ".."):
                    self.download(child.uri, f"{target}/{name}")
        else:
            with self.input_file(info).opened(info.size) as source, open(target, "wb") as copy:
                copy.writelines(iter(partial(source.read, MIB), b""))

    def write(self, uri: str, chunks: Iterable[bytes]) -> None:
        """Write an object in one try. pyarrow cannot abort an upload, so a failed one is closed and then removed."""
        stream = _retried(uri, "written", lambda: self._system.open_output_stream(self._path(uri), compression=None))
        try:
            with _explained(uri, "written"), stream:
                for chunk in chunks:
                    try:
                        stream.write(chunk)
                    except _FAILURES:
                        with suppress(StoreError):
                            self.info(uri)  # This waits for the server, since the upload can be closed only once.
                        raise
        except BaseException:
            with suppress(*_FAILURES):
                self._system.delete_file(self._path(uri))
            raise

    def upload(self, source: str, uri: str) -> None:
        def once() -> None:
            with open(source, "rb") as file:
                self.write(uri, iter(partial(file.read, 4 * MIB), b""))

        _retried(uri, "written", once)

    def make_folder(self, uri: str) -> None:
        _retried(uri, "made", lambda: self._system.create_dir(self._path(uri)))

    def move(self, source: str, target: str) -> None:
        _retried(target, "written", lambda: self._system.move(self._path(source), self._path(target)))

    def remove(self, uri: str) -> None:
        """Remove a file, or a folder with all that it holds."""
        if split_uri(uri)[1] == "/":
            raise StoreError(f"{uri} is the top of its store, and will not be removed.")
        if info := self.info(uri):
            # Inner folders go first, because some servers keep a folder that held another when it was removed.
            for child in self.children(uri) if info.is_folder and "webhdfs:" not in self.root else ():
                if child.is_folder and posixpath.basename(child.uri) not in ("", ".", ".."):
                    self.remove(child.uri)
            delete = self._system.delete_dir if info.is_folder else self._system.delete_file
            _retried(uri, "removed", lambda: delete(self._path(uri)))

    def _path(self, uri: str) -> str:
        return (self._prefix + split_uri(uri)[1]).rstrip("/") or "/"


def store_of(uri: str) -> Store:
    return Store(split_uri(uri)[0])


class StoreTree:
    """A store's folders as globs walk them, by paths from its top. What a listing has shown is not asked again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: dict[str, Info | None] = {}

    def info(self, path: str) -> Info | None:
        if path not in self._known:
            self._known[path] = self._store.info(self._store.root + path)
        return self._known[path]

    def exists(self, path: str) -> bool:
        return bool(self.info(path))

    def names_in(self, path: str) -> list[str]:
        if not (info := self.info(path)) or not info.is_folder:
            return []
        by_name = {posixpath.basename(child.uri): child for child in self._store.children(info.uri)}
        self._known |= {posixpath.join(path, name): child for name, child in by_name.items()}
        return list(by_name)

    def file_at(self, path: str, block_size: int) -> InputFile | None:
        if not (info := self.info(path)):
            raise LaunchError(f"The input {self._store.root}{path} was removed while it was listed.")
        return None if info.is_folder else self._store.input_file(info, block_size)


def _connect(root: str) -> tuple[FileSystem, str]:
    """Return the file system, and its name for the top of the store."""
    scheme, _, host = root.partition("://")
    if scheme.endswith("webhdfs"):
        try:
            from streamkit.storage.webhdfs import connect

            return connect(root), ""
        except ImportError:
            raise UsageError(
                "webhdfs:// needs an extra. Install streamkit again, as in pip install '.[webhdfs]'."
            ) from None
    if scheme == "gs":
        root += "?retry_limit_seconds=5"  # The default is a quarter of an hour.
    system, prefix = FileSystem.from_uri(f"s3://{host}" if scheme.startswith("s3") else root)
    if scheme.startswith("s3"):
        # Only `from_uri` finds the endpoint and the region, but it does not take these options. Writes in the
        # background would pile up in memory, and one that failed would leave its upload open. A delayed open sends a
        # small object in one request.
        rebuild, (options,) = system.__reduce__()
        system = rebuild(options | {"background_writes": False, "allow_delayed_open": True})
    return system, prefix.rstrip("/")


def _info(uri: str, found: Any) -> Info:
    is_folder = found.type == FileType.Directory
    return Info(uri, is_folder, 0 if is_folder else found.size, found.mtime_ns or 0)


class _Refused(StoreError):
    """The credentials do not allow a request."""


class _MayPass(StoreError):
    """An error that another try may not meet."""


@contextmanager
def _explained(uri: str, verb: str) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        # The message may quote the path, whose own words must not be taken for a cause.
        path = split_uri(uri)[1].strip("/")
        message = str(error)
        for spelling in {path, quote(path)} - {""}:
            message = re.sub(rf"(?<=[/']){re.escape(spelling)}(?!\w)", "", message)
        message = re.sub(r"^When .*?: (?=AWS Error)", "", message.strip())
        for pattern, cause in _CAUSES.items():
            if re.search(pattern, f"{type(error).__name__}: {message}"):
                raise (_Refused if cause == _REFUSED else StoreError)(f"{uri} cannot be {verb}: {cause}.") from None
        # A URL's query may hold a token, so the library's message is cut there.
        said = re.sub(r"\?\S+", "", message.partition("\n")[0]).rstrip(".")
        if len(said) > 200:
            said = "... " + said[-200:].partition(" ")[2]
        raise _MayPass(f"{uri} cannot be {verb}: its server is not answering as it should ({said}).") from None


def _retried(uri: str, verb: str, request: Callable[[], T]) -> T:
    deadline, pauses = time.monotonic() + _RETRY_SECONDS, list(_PAUSES)
    while True:
        try:
            with _explained(uri, verb):
                return request()
        except _MayPass as error:
            if not pauses or time.monotonic() > deadline:
                raise StoreError(str(error)) from None
        time.sleep(pauses.pop(0))
