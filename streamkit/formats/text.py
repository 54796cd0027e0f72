"""TextInputFormat: lines, each belonging to the split in which the byte before it lies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.formats.codecs import codec_of
from streamkit.formats.source import Source
from streamkit.formats.splits import Split
from streamkit.shuffle.fields import NEWLINE
from streamkit.shuffle.lines import Chunk, read_blocks
from streamkit.units import KIB

BOM = b"\xef\xbb\xbf"
_LINE_END = re.compile(rb"\r\n?|\n|\Z")
_BLOCK = 1024 * KIB


class Lines(NamedTuple):
    """Valid until the next are read."""

    chunk: Chunk
    records: int
    progress: int  # bytes of the split that have been read


def read_lines(split: Split, max_record: int) -> Iterator[Lines]:
    with Source(split, codec_of(split.file.path)) as source:
        offset = 0  # of the block in the stream

        def block_size() -> int:
            return min(_BLOCK, max(source.own_bytes - offset, 0) + 4 * KIB)

        for block in read_blocks(source.read_into, block_size, max_record, f"The input {split.file.path}"):
            buffer, start, stop = block
            if not offset and split.start:
                start = _line_end(buffer, 0, stop)
            elif not offset and buffer.startswith(BOM, 0, stop):
                start = len(BOM)
            is_last = offset + stop > source.own_bytes
            if is_last:
                stop = _line_end(buffer, source.own_bytes - offset, stop)
            if start < stop:
                data = block._replace(start=start, stop=stop).lines()
                is_verbatim = np.may_share_memory(data, block.data)
                chunk = Chunk(data, source.origin(offset + start) if is_verbatim else None)
                yield Lines(chunk, int(np.count_nonzero(data == NEWLINE)), source.progress)
            if is_last:
                return
            offset += stop


def _line_end(buffer: bytearray, position: int, stop: int) -> int:
    match = _LINE_END.search(buffer, position, stop)
    return match.end() if match else stop
