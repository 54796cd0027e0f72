"""A job's output on a store, which has no rename of a folder. It is whole for anyone who waits for `_SUCCESS`."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from posixpath import basename, dirname

from streamkit.errors import LaunchError, StreamkitError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import canonical, split_uri
from streamkit.storage.destination import Destination
from streamkit.storage.files import Entry, InputFile, walk
from streamkit.storage.local import cache_folder
from streamkit.storage.local_files import LocalFiles
from streamkit.storage.stores import store_of
from streamkit.units import GIB

_AT_ONCE = 4
_LARGEST_MOVED = 4 * GIB  # S3 moves an object by copying it, and refuses to copy more than 5 GB.
_SUCCESS = "_SUCCESS"


class StoreDestination(Destination):
    """The result is built on this machine, and uploaded once it is complete."""

    def __init__(self, uri: str, conf: Conf, overwrite: bool, needed: Mapping[str, str], inputs: list[InputFile]):
        self._files, self._overwrite, self._store = LocalFiles(conf), overwrite, store_of(uri)
        root, path = split_uri(uri)
        self.path = root + path
        if path == "/":
            raise LaunchError(f"The output {uri} is the top of its store. Name a folder, such as {root}/result.")
        for name, what in {**needed, **{file.path: "the input" for file in inputs}}.items() if overwrite else ():
            if f"{canonical(name)}/".startswith(f"{canonical(self.path)}/"):
                raise LaunchError(f"The output {self.path} will not be overwritten, since it holds {what} ({name}).")
        self._refuse_unless_replaceable(self._store.entries_in(self.path))
        self._here = Path(os.path.abspath(conf.scratch or cache_folder()), "streamkit-outputs")
        self._here.mkdir(0o700, parents=True, exist_ok=True)

    def beside(self, purpose: str) -> str:
        return f"{self._here}/.{hashlib.sha256(os.fsencode(canonical(self.path))).hexdigest()[:16]}.{purpose}"

    def _everything(self) -> list[Entry]:
        return walk(self._store.entries_in, self.path)

    def _move_into_place(self, folder: str) -> None:
        sizes = {
            str(path.relative_to(folder)): path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()
        }
        is_marked = sizes.pop(_SUCCESS, None) is not None
        old = self._store.entries_in(self.path)
        self._refuse_unless_replaceable(old)
        if old:
            self._replace(folder, sizes, [entry.name for entry in old], is_marked)
        else:
            self._upload(folder, sizes, self.path, is_marked)
        self._files.remove(folder)

    def _upload(self, folder: str, sizes: dict[str, int], target: str, is_marked: bool) -> None:
        """Upload all the files, or leave none."""
        try:
            _side_by_side(lambda name: self._store.upload(f"{folder}/{name}", f"{target}/{name}"), sizes)
            self._complete(target, sizes, is_marked)
        except BaseException:
            with suppress(StreamkitError):
                self._remove_own(target, {*sizes, _SUCCESS})
            raise

    def _remove_own(self, folder: str, names: set[str]) -> None:
        """Remove what this run uploaded. Another writer may have put something of its own there meanwhile."""
        own = {name.partition("/")[0] for name in names}
        there = {entry.name for entry in self._store.entries_in(folder) or ()}
        for path in [folder] if there <= own else [f"{folder}/{name}" for name in there & own]:
            self._store.remove(path)

    def _replace(self, folder: str, sizes: dict[str, int], old: list[str], is_marked: bool) -> None:
        """The old output is touched only once the new one is complete on the store, in a hidden folder beside it."""
        store, hidden = self._store, f"{dirname(self.path)}/.{basename(self.path)}.new-{os.urandom(6).hex()}"
        self._upload(folder, sizes, hidden, is_marked)

        def place(name: str) -> None:
            if "/" in name:
                store.make_folder(dirname(f"{self.path}/{name}"))
            if sizes[name] > _LARGEST_MOVED:
                store.upload(f"{folder}/{name}", f"{self.path}/{name}")
            else:
                store.move(f"{hidden}/{name}", f"{self.path}/{name}")

        def swap() -> None:
            try:
                store.remove(f"{self.path}/{_SUCCESS}")
                _side_by_side(lambda name: store.remove(f"{self.path}/{name}"), old)
                _side_by_side(place, sizes)
                self._complete(self.path, sizes, is_marked)
            finally:
                with suppress(StreamkitError):
                    store.remove(hidden)

        # A signal interrupts only the main thread. Stopping half-way would leave neither the old result nor the new.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(swap).result()

    def _complete(self, target: str, sizes: dict[str, int], is_marked: bool) -> None:
        """Write the marker, once the store shows every file at its size."""
        folders = {dirname(f"{target}/{name}") for name in sizes}
        listed = {info.uri: info.size for folder in folders for info in self._store.children(folder)}
        for name, size in sizes.items():
            if listed.get(f"{target}/{name}") != size:
                raise LaunchError(f"{target}/{name} did not arrive whole.")
        if is_marked:
            self._store.upload(os.devnull, f"{target}/{_SUCCESS}")


def _side_by_side(work: Callable[[str], None], names: Iterable[str]) -> None:
    """After an error, no more work starts, and what has started is awaited."""
    threads = ThreadPoolExecutor(_AT_ONCE)
    try:
        list(threads.map(work, names))
    finally:
        threads.shutdown(cancel_futures=True)
