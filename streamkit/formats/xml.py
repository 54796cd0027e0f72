"""StreamXmlRecordReader, whose keys are the text from each begin mark to the next end mark."""

from collections.abc import Iterator

import numpy as np

from streamkit.columns.lines import RecordTooLong
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Spans, as_bytes
from streamkit.columns.writables import TEXTS
from streamkit.errors import Unsupported, UsageError
from streamkit.formats.base import InputFormat, Reading, Records
from streamkit.formats.codecs.table import codec_of
from streamkit.formats.splits import Split, open_source
from streamkit.formats.text import text_splits
from streamkit.units import MIB


class Mark:
    """Finds a mark as Hadoop does. It skips the byte that breaks a partial match, so it finds no `<p>` in `<<p>`."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.was_missed = False
        self._prefixes = tuple(text[:length] for length in range(1, len(text)))

    def find(self, buffer: bytes, position: int) -> int:
        while (found := buffer.find(self.text, position)) >= 0 and buffer.endswith(self._prefixes, position, found):
            if (position := self.restart(buffer, position, found)) == found:
                break
            self.was_missed = True
        return found

    def restart(self, buffer: bytes, position: int, goal: int) -> int:
        """Return the first position from `goal` on at which Hadoop's matcher is not inside a partial match."""
        if not buffer.endswith(self._prefixes, position, goal):
            return goal
        while (first := buffer.find(self.text[0], position, goal)) >= 0:
            position = first + sum(buffer.startswith(prefix, first) for prefix in self._prefixes) + 1
        return max(position, goal)


def _read(split: Split, reading: Reading) -> Iterator[Records]:
    begin, end = Mark(reading.conf.xml_begin), Mark(reading.conf.xml_end)
    if not begin.text or not end.text:
        raise UsageError(
            "StreamXmlRecordReader needs its marks: -inputreader 'StreamXmlRecordReader,begin=<p>,end=</p>'."
        )
    if reading.conf.xml_slow_match:
        raise Unsupported("StreamXmlRecordReader's slowmatch")
    path = split.file.path
    if codec_of(path):
        reading.observe("compressed XML", path=path)
    buffer, own = b"", split.length  # This split's records begin in the buffer's first `own` bytes.
    with open_source(split, None) as source:
        while own > 0:
            more = bytearray(max(min(MIB, own + 4096), len(buffer)))
            count = source.read_into(memoryview(more))
            buffer += more[:count]
            bounds, position, is_open = _records_in(buffer, own, begin, end)
            for mark in (begin, end):
                if mark.was_missed:
                    reading.observe("missed XML mark", path=path, mark=mark.text.decode(errors="replace"))
            if bounds:
                starts, ends = np.array(bounds).reshape(-1, 2).T
                keys = Spans(as_bytes(buffer), starts, ends - starts)
                yield Records.of(Pairs(keys, Spans.repeated(b"", keys.size), TEXTS), source.progress)
            buffer, own = buffer[position:], own - position
            if len(buffer) > reading.max_record:
                raise RecordTooLong(f"The input {path}, from byte {split.end - own},", reading.max_record)
            if not count:
                if is_open:
                    reading.observe("unfinished XML", path=path, offset=split.end - own)
                return


def _records_in(buffer: bytes, own: int, begin: Mark, end: Mark) -> tuple[list[int], int, bool]:
    """Return the records' starts and ends, the position to go on from, and whether a record begins there."""
    bounds: list[int] = []
    position = 0
    while 0 <= (start := begin.find(buffer, position)) < own:
        if (stop := end.find(buffer, start)) < 0:
            return bounds, start, True
        position = stop + len(end.text)
        bounds += (start, position)
    if start >= own:
        return bounds, start, False
    return bounds, begin.restart(buffer, position, max(len(buffer) - 2 * len(begin.text), position)), False


FORMAT = InputFormat(text_splits, _read)
