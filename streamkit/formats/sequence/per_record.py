"""Compressing and decompressing values one by one, as a record-compressed SequenceFile needs."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np
from zlib_ng import zlib_ng

from streamkit.columns.lines import read_blocks, reader_of
from streamkit.columns.strings import Bytes, Spans, Strings, join
from streamkit.formats.codecs.blocks import decompress_by_arrow
from streamkit.formats.codecs.table import Codec, output_codec, zlib_level
from streamkit.formats.helper_process import HelperProcess
from streamkit.formats.text import terminators
from streamkit.hadoop.conf import Conf
from streamkit.units import GIB, MIB

_WORTH_A_PROCESS = 15_000  # values
_SHORT = 256


def compress_whole(codec: Codec, conf: Conf, data: bytes) -> bytes:
    if not codec.window_bits:
        return b"".join(codec.compress(conf, [memoryview(data)], map))
    if len(data) < _SHORT:  # too short to repay the tables that higher levels make
        return zlib_ng.compress(data, 1, codec.window_bits - 6)
    return zlib_ng.compress(data, zlib_level(conf), codec.window_bits)


def compress_each(conf: Conf, columns: Iterator[tuple[Spans, Spans]]) -> Iterator[tuple[Spans, Spans]]:
    """The keys as they are, and the values in the job's codec. Each takes the GIL, so many go to a helper process."""
    compress: Callable[[list[bytes]], list[bytes]] = partial(_compress_values, conf)
    seen = 0
    with ExitStack() as helper:
        for keys, values in columns:
            if seen < _WORTH_A_PROCESS <= (seen := seen + values.size):
                compress = helper.enter_context(HelperProcess(compress))
            yield keys, Strings.of(compress(values.pack().to_arrow().to_pylist())).spans


def _compress_values(conf: Conf, values: list[bytes]) -> list[bytes]:
    codec = output_codec(conf)
    assert codec
    return [compress_whole(codec, conf, value) for value in values]


def decompress_whole(codec: Codec, check: Callable[[int], None], data: bytes) -> bytes:
    """`check` is given the size so far, and raises if it is too much."""
    chunks, size = [], 0
    for chunk in codec.decompress(io.BytesIO(data)):
        chunks.append(chunk)
        check(size := size + len(chunk))
    return b"".join(chunks)


def decompress_each(codec: Codec, check: Callable[[int], None], values: Spans) -> Iterator[Spans]:
    """Yields the values a group at a time, so that memory stays bounded.

    Every codec reads on from one stream into the next. So the values are decompressed as one, with a random
    mark after each to tell where it ends.
    """
    mark = os.urandom(8)
    joined = io.BytesIO(join(values, compress_whole(codec, Conf(), mark)).data.data)
    # Arrow's zlib is the slower for one long stream, but goes from one to the next without the GIL.
    chunks = decompress_by_arrow("gzip", joined) if codec.window_bits else codec.decompress(joined)

    def find_end(block: Bytes) -> int:
        if (last := block.tobytes().rfind(mark)) < 0:
            check(len(block))
        return last + len(mark) if last >= 0 else 0

    count = 0
    for block in read_blocks(reader_of(chunks), lambda: 2 * MIB, GIB, "A SequenceFile", find_end):
        stops, ends = terminators(block, mark)
        starts = np.append(0, ends)[:-1]
        check(int((stops - starts).max(initial=0)))
        count += len(stops)
        yield Spans(block, starts, stops - starts)
    if count != values.size:
        raise ValueError("a value is damaged")
