"""Compressing and decompressing values one by one, as a record-compressed SequenceFile needs."""

import io
import threading
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from zlib_ng import zlib_ng

from streamkit.formats.codecs import Codec
from streamkit.job.conf import Conf
from streamkit.shuffle.strings import Spans, Strings
from streamkit.units import KIB

# Each call gives up the GIL for a microsecond, so threads that take turns are quicker than threads that compete.
_ONE_THREAD = threading.Lock()
_GROUP = 64 * KIB  # which deflate can expand only a thousandfold
_SHORT = 256


def compress_whole(codec: Codec, conf: Conf, data: bytes) -> bytes:
    if codec.window_bits and len(data) < _SHORT:  # too short to repay the tables that higher levels make
        return zlib_ng.compress(data, 1, codec.window_bits - 6)
    compressor = codec.compressor(conf)
    return compressor.compress(memoryview(data)) + compressor.flush()


def compress_each(codec: Codec, conf: Conf, values: Spans) -> Spans:
    with _ONE_THREAD:
        return Strings.of(list(map(partial(compress_whole, codec, conf), values.pack().to_arrow().to_pylist()))).spans


def decompress_whole(codec: Codec, check: Callable[[int], None], data: bytes) -> bytes:
    """`check` is given the size so far, and raises if it is too much."""
    chunks, size = [], 0
    for chunk in codec.decompress(io.BytesIO(data)):
        chunks.append(chunk)
        check(size := size + len(chunk))
    return b"".join(chunks)


def decompress_each(codec: Codec, check: Callable[[int], None], values: Spans) -> Iterator[Spans]:
    """Yields the values a group at a time, so that memory stays bounded."""
    packed = values.pack()
    stored = packed.to_arrow().to_pylist()
    edges = np.unique(packed.offsets.searchsorted(np.arange(0, len(packed.data), _GROUP), side="right") - 1)
    for first, stop in zip([0, *edges[1:].tolist()], [*edges[1:].tolist(), packed.size], strict=True):
        decompress: Callable[[bytes], bytes] = partial(decompress_whole, codec, check)
        if codec.window_bits and packed.offsets[stop] - packed.offsets[first] <= 2 * _GROUP:
            decompress = partial(zlib.decompress, wbits=codec.window_bits)
        try:
            with _ONE_THREAD:
                plain = list(map(decompress, stored[first:stop]))
        except zlib.error:
            raise ValueError("a value is damaged") from None
        yield Strings.of(plain).spans
