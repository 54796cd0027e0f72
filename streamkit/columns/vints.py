"""Hadoop's variable-length integers: one byte for -112 to 127, or else a count byte and up to eight more."""

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.strings import Bytes, Ints, Spans, follow, windows

_BYTE_LIMITS = np.array([1 << 8 * count for count in range(1, 8)], np.uint64)


def sizes_at(data: Bytes, starts: Ints) -> Ints:
    first = data.take(starts, mode="clip").view(np.int8).astype(np.int32)
    return np.where(first >= -112, 1, np.where(first >= -120, -111, -119) - first)


def decode(data: Bytes, starts: Ints) -> NDArray[np.int64]:
    values = data.take(starts, mode="clip").view(np.int8).astype(np.int64)
    long = np.flatnonzero(values < -112)
    if len(long):
        following = windows(data, np.minimum(starts.take(long) + 1, len(data)), 8).view(">u8").ravel()
        magnitudes = (following >> (72 - 8 * sizes_at(data, starts.take(long))).astype(np.uint64)).astype(np.int64)
        values[long] = np.where(values.take(long) < -120, ~magnitudes, magnitudes)
    return values


def decode_all(data: Bytes) -> NDArray[np.int64]:
    """Decode a buffer that holds only variable-length integers, one after another."""
    everywhere = np.arange(len(data))
    return decode(data, follow(everywhere + sizes_at(data, everywhere)))


def encode(values: Ints) -> Spans:
    values = values.astype(np.int64)
    is_short = (values >= -112) & (values <= 127)
    if is_short.all():
        return Spans(values.astype(np.uint8), np.arange(len(values)), np.ones(len(values), np.int32))
    magnitudes = np.where(values < 0, ~values, values).astype(np.uint64)
    counts = (_BYTE_LIMITS.searchsorted(magnitudes, side="right") + 1) * ~is_short
    table = np.zeros((len(values), 9), np.uint8)
    table[:, 1:] = magnitudes.astype(">u8").view(np.uint8).reshape(-1, 8)
    starts = 9 * np.arange(len(values)) + 8 - counts
    table.ravel()[starts] = np.where(is_short, values, np.where(values < 0, -120, -112) - counts)
    return Spans(table.ravel(), starts, counts + 1)
