"""Writes a script's lines into a folder for each value of some fields. It runs on the nodes, so it keeps to Python 3.6.

    by_value.py LAYOUT PART COMMAND...      LAYOUT is such as y={1}/m={2}, and PART is part or part.gz

The lines are printed too, so that Hadoop counts them. The job's output format then drops them.
"""

import fcntl
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import termios
from typing import Any, Dict, Iterator, List, Pattern, Tuple

from streamkit.node_files import put_into_output

MOST_FOLDERS = 5000  # for one task
_LONGEST_NAME = 255  # in bytes, on HDFS and on most disks
_MOST_HELD = 16 << 20
_BLOCK = 1 << 18
# These are the characters that Hive escapes, and then the bytes that are not UTF-8.
_ESCAPED = re.compile("[\x00-\x1f\"#%'*/:=?\\\\\x7f{\\[\\]^\udc80-\udcff]")


class Refusal(Exception):
    pass


def escaped(value: bytes) -> bytes:
    text = _ESCAPED.sub(lambda match: f"%{ord(match.group()) & 255:02X}", value.decode(errors="surrogateescape"))
    return text.encode() or b"__HIVE_DEFAULT_PARTITION__"


def run_pattern(fields: List[int]) -> Pattern[bytes]:
    """Match lines in a row that agree in those fields, and give them and then the values.

    A line with too few fields matches too, and gives no lines.
    """
    first, later = [], []
    for number in range(1, max(fields) + 1):
        first.append(r"([^\t\n]*)" if number in fields else r"[^\t\n]*")
        later.append(rf"\{fields.index(number) + 2}" if number in fields else r"[^\t\n]*")
    rest = r"(?:\t.*)?\n"
    return re.compile(r"({}{rest}(?:{}{rest})*)|.*\n".format(r"\t".join(first), r"\t".join(later), rest=rest).encode())


class Folders:
    """The folders of one task. Lines are held and appended in bulk, so only one file is ever open."""

    def __init__(self, layout: str, top: str, part: str) -> None:
        self._layout, self._top, self._part = layout, os.fsencode(top), part.encode()
        self._levels = [(name.encode(), int(number)) for name, number in re.findall(r"(\w+)=\{(\d+)\}", layout)]
        self._fields = sorted({number for _, number in self._levels})
        self._runs = run_pattern(self._fields)
        self._by_values: Dict[Tuple[bytes, ...], bytearray] = {}
        self._by_path: Dict[bytes, bytearray] = {}
        self._held = 0

    def add(self, block: bytes) -> None:
        by_values = self._by_values
        for found in self._runs.findall(block):
            if not found[0]:
                raise self._too_few_fields(block)
            lines = by_values.get(found[1:])
            if lines is None:
                lines = by_values[found[1:]] = self._start(found[1:])
            lines += found[0]
        self._held += len(block)
        if self._held > _MOST_HELD:
            self._flush()

    def finish(self, suffix: str) -> None:
        self._flush()
        for path in self._by_path if suffix else ():
            compress(path, suffix)

    def _too_few_fields(self, block: bytes) -> Refusal:
        line = next(line for line in block.splitlines() if line.count(b"\t") + 1 < self._fields[-1])
        words = "{} needs {} tab-separated fields, but this line has {}: {}"
        return Refusal(words.format(self._layout, self._fields[-1], line.count(b"\t") + 1, _shown(line)))

    def _start(self, values: Tuple[bytes, ...]) -> bytearray:
        names = [name + b"=" + escaped(values[self._fields.index(number)]) for name, number in self._levels]
        for name in names:
            if len(name) > _LONGEST_NAME:
                words = "a folder's name can have {} bytes, and this one would have {}: {}"
                raise Refusal(words.format(_LONGEST_NAME, len(name), _shown(name)))
        path = os.path.join(self._top, b"/".join(names), self._part)
        if path not in self._by_path and len(self._by_path) == MOST_FOLDERS:
            words = "too many folders. {} gives one task more than {:,}, such as {}. Choose fields with fewer values."
            raise Refusal(words.format(self._layout, MOST_FOLDERS, _shown(b"/".join(names))))
        return self._by_path.setdefault(path, bytearray())

    def _flush(self) -> None:
        for path, lines in self._by_path.items():
            if lines:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "ab") as file:
                    file.write(lines)
                lines.clear()
        self._held = 0


def _shown(text: bytes) -> str:
    return ascii(text[:80].decode(errors="replace")) + ("..." if len(text) > 80 else "")


def compress(path: bytes, suffix: str) -> None:
    """Replace a file with its compressed form, which is one stream."""
    if suffix == ".bz2":
        import bz2

        compressor: Any = bz2.BZ2Compressor()
    else:
        import zlib

        compressor = zlib.compressobj(wbits=31 if suffix == ".gz" else 15)
    with open(path, "rb") as plain, open(path + suffix.encode(), "wb") as packed:
        for block in iter(lambda: plain.read(_BLOCK), b""):
            packed.write(compressor.compress(block))
        packed.write(compressor.flush())
    os.remove(path)


def blocks_of(script: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    """Yield whole lines as they come. As for Hadoop, a carriage return ends a line too."""
    assert script.stdout
    stdout, pending, after_return = script.stdout.fileno(), bytearray(), False
    for read in iter(lambda: os.read(stdout, _BLOCK), b""):
        data = read[1:] if after_return and read.startswith(b"\n") else read
        after_return = read.endswith(b"\r")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1
        if end:
            yield bytes(pending) + data[:end]
            pending.clear()
        pending += data[end:]
    if pending and script.wait() == 0:  # A script that has failed may have left half a line.
        yield bytes(pending) + b"\n"


def has_input() -> bool:
    """Wait for stdin's first byte or its end, and take nothing from it."""
    select.select([0], [], [])
    return any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))


def main(layout: str, part: str, command: List[str]) -> int:
    program = os.path.join(".", command[0]) if os.path.isfile(command[0]) else shutil.which(command[0])
    if not program:
        raise Refusal(f"the program {command[0]} is not found.")
    # Hadoop drops what a reducer prints if it had no input.
    is_kept = os.environ["mapreduce_task_ismap"] == "true" or has_input()
    script = subprocess.Popen([program, *command[1:]], stdout=subprocess.PIPE)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # The script is now the only reader of its input.
    stem, suffix = os.path.splitext(part)
    with tempfile.TemporaryDirectory() as top:
        folders = Folders(layout, top, "{}-{:05d}".format(stem, int(os.environ["mapreduce_task_partition"])))
        try:
            for block in blocks_of(script):
                if is_kept:
                    folders.add(block)
                sys.stdout.buffer.write(block)
                sys.stdout.buffer.flush()
        except (Refusal, OSError):
            script.kill()
            raise
        code = script.wait()
        if code:
            return 128 - code if code < 0 else code
        folders.finish(suffix)
        os.environ["LC_ALL"] = "C.UTF-8"  # In the C locale, Java cannot read a name that is not ASCII.
        put_into_output(top)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2], sys.argv[3:]))
    except (Refusal, OSError) as error:
        sys.exit(f"output_by: {error}")
