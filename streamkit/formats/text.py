"""TextInputFormat: lines, each belonging to the split in which the byte before it lies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.formats.codecs import codec_of
from streamkit.formats.source import Source
from streamkit.formats.splits import Split
from streamkit.shuffle.fields import NEWLINE
from streamkit.shuffle.lines import Chunk, plain_lines, read_blocks
from streamkit.shuffle.strings import Bytes
from streamkit.units import KIB

BOM = b"\xef\xbb\xbf"
_LINE_END = re.compile(rb"\r\n?|\n")
_BLOCK = 1024 * KIB


class Lines(NamedTuple):
    chunk: Chunk
    records: int
    progress: int  # bytes of the split that have been read


def read_lines(split: Split, max_record: int) -> Iterator[Lines]:
    with Source(split, codec_of(split.file.path)) as source:
        offset = 0  # of the block in the stream

        def block_size() -> int:
            return min(_BLOCK, max(source.own_bytes - offset, 0) + 4 * KIB)

        for block in read_blocks(source.read_into, block_size, max_record, f"The input {split.file.path}"):
            start, stop = 0, len(block)
            if not offset and split.start:
                start = _line_end(block, 0)
            elif not offset and block[: len(BOM)].tobytes() == BOM:
                start = len(BOM)
            is_last = offset + stop > source.own_bytes
            if is_last:
                stop = _line_end(block, source.own_bytes - offset)
            if start < stop:
                own = block[start:stop]
                data = plain_lines(own)
                chunk = Chunk(data, source.origin(offset + start) if data is own else None)
                yield Lines(chunk, int(np.count_nonzero(data == NEWLINE)), source.progress)
            if is_last:
                return
            offset += stop


def _line_end(block: Bytes, position: int) -> int:
    match = _LINE_END.search(block.data, position)
    return match.end() if match else len(block)


def lines_before(split: Split, max_record: int) -> int:
    """How many lines of the file belong to earlier splits."""
    earlier = Split(split.file, 0, split.start)
    return sum(lines.records for lines in read_lines(earlier, max_record)) if split.start else 0
