"""Feeds a mapper one input file that Hadoop cannot read itself. It runs on the nodes, so it keeps to Python 3.6.

feeder.py COMMAND...    reads a file's path on stdin, and runs the command on the table's lines or the file's bytes
"""

import os
import sys

if __name__ == "__main__":  # A job's own tokenize.py or random.py must not hide the standard library's.
    sys.path[:] = [entry for entry in sys.path[1:] if os.path.abspath(entry) != os.getcwd()]

import bz2
import gzip
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, Callable, Dict, Iterator, List, Tuple

from streamkit import node_files

RECORDS_COUNTER = ("streamkit", "Records fed")
# The runner lets a mapper leave 192 KiB unread, as Hadoop does. The pipe holds a third of that.
_MOST_UNSENT = 128 * 1024
_OPENERS: Dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
_HADOOPS_CODECS = (".deflate", ".snappy", ".lz4", ".zst")

Blocks = Iterator[Tuple[int, Any]]  # each with the number of records that start in it


class CannotFeed(Exception):
    """The mapper cannot be given its whole input."""


class Heartbeat:
    """Tells Hadoop that the task is alive, since it sees no records being read."""

    def __init__(self) -> None:
        self._seconds = int(os.environ.get("mapreduce_task_timeout", 0)) / 4000 or 150
        self._last = time.monotonic()

    def beat(self) -> None:
        if time.monotonic() - self._last > self._seconds:
            self._last = time.monotonic()
            _report("status:Reading the input")


def main(command: List[str]) -> int:
    # Slashes pad the lines of the list to one length.
    uri = _qualified(os.fsdecode(sys.stdin.buffer.read()).rstrip("\n").rstrip("/"))
    table, heartbeat = os.environ.get("streamkit_table"), Heartbeat()
    with tempfile.TemporaryDirectory(prefix=".streamkit-", dir=".") as folder:
        # A compressed CSV that only Hadoop can read is decompressed on its way here.
        decompress = bool(table) and _settings().format == "csv" and uri.endswith(_HADOOPS_CODECS)
        path = _local_copy(uri, os.path.join(folder, "input"), decompress, heartbeat)
        facts = {"file": uri, "start": "0", "length": str(os.path.getsize(path))}
        for name, value in facts.items():
            os.environ["mapreduce_map_input_" + name] = os.environ["map_input_" + name] = value
        return _feed(command, _table_blocks(path, uri) if table else _file_blocks(path), heartbeat)


def _qualified(path: str) -> str:
    if re.match(r"[A-Za-z][\w+.-]*:/", path):
        return re.sub("^file:/+", "file:/", path)
    if path.startswith("/"):
        return os.environ["fs_defaultFS"].rstrip("/") + path
    return os.environ["mapreduce_job_working_dir"].rstrip("/") + "/" + path


def _local_copy(uri: str, copy: str, decompress: bool, heartbeat: Heartbeat) -> str:
    """Return a path on this machine that has the file's content."""
    here = node_files.on_this_machine(uri)
    if here and not decompress:
        return here
    with ThreadPoolExecutor(1) as thread:
        fetching = thread.submit(node_files.fetch_text if decompress else node_files.fetch, uri, copy)
        size = 0
        while not wait([fetching], timeout=1).done:
            if os.path.exists(copy) and os.path.getsize(copy) > size:
                size = os.path.getsize(copy)
                heartbeat.beat()
        fetching.result()
    return copy


def _file_blocks(path: str) -> Blocks:
    yield 1, b""
    with open(path, "rb") as file:
        yield from ((0, block) for block in iter(lambda: file.read(1 << 16), b""))


def _settings() -> Any:
    try:
        import numpy  # noqa: F401
        import pyarrow  # noqa: F401

        from streamkit.tables.base import Settings
    except (ImportError, SyntaxError) as error:
        raise CannotFeed(
            f"Tables need Python 3.8 or later with pyarrow and numpy, and {sys.executable} is not that ({error}). "
            "Give `submit` --archive env.tgz#env --python env/bin/python."
        ) from None
    return Settings.from_json(os.environ["streamkit_table"])


def _table_blocks(path: str, uri: str) -> Blocks:
    from streamkit.tables.base import TableError, reader_for
    from streamkit.tables.lines import lines_of

    settings = _settings()
    opener = _OPENERS.get(os.path.splitext(uri)[1]) if settings.format == "csv" else None
    size = sys.maxsize if opener else os.path.getsize(path)
    try:
        with (opener or open)(path, "rb") as file:
            for batch in reader_for(settings.format).batches(file, uri, size, 0, size, settings):
                yield batch.num_rows, lines_of(batch, settings)
    except TableError as error:
        raise CannotFeed(str(error)) from None
    except (OSError, EOFError) as error:
        raise CannotFeed(f"The input {uri} cannot be read: {error}.") from None


def _feed(command: List[str], blocks: Blocks, heartbeat: Heartbeat) -> int:
    """Run the mapper on the blocks, and return its exit code."""
    program = os.path.join(".", command[0]) if os.path.isfile(command[0]) else command[0]
    mapper = subprocess.Popen([program, *command[1:]], stdin=subprocess.PIPE, bufsize=0)
    assert mapper.stdin
    may_stop_early = int(os.environ.get("stream_minRecWrittenToEnableSkip_", 1)) < 1
    records = unsent = 0
    try:
        for count, block in blocks:
            records += count
            unsent += _write(mapper.stdin.fileno(), memoryview(block), heartbeat)
            if unsent > _MOST_UNSENT and not may_stop_early:
                break
    except BaseException:
        mapper.kill()  # It must not take this for the end of its input.
        mapper.wait()
        raise
    mapper.stdin.close()
    code = mapper.wait()
    if not code and unsent > _MOST_UNSENT and not may_stop_early:
        raise CannotFeed("The mapper ended before it had read its input.")
    _report("counter:{},{},{}".format(*RECORDS_COUNTER, records))
    return 128 - code if code < 0 else code


def _write(pipe: int, data: memoryview, heartbeat: Heartbeat) -> int:
    """Write to the mapper, and return how many bytes were left over because it had closed its stdin."""
    try:
        while data:
            data = data[os.write(pipe, data[: 1 << 16]) :]
            heartbeat.beat()
    except BrokenPipeError:
        pass
    return len(data)


def _report(message: str) -> None:
    os.write(2, f"\nreporter:{message}\n".encode())  # The mapper may have left a line of its own unfinished.


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (CannotFeed, OSError) as failure:
        sys.exit(str(failure))
