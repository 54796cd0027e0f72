"""The text of typed values: numbers, times and bytes. Each function converts a whole column at once."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_SCIENTIFIC = r"^(?P<sign>-?)(?P<first>\d)\.?(?P<rest>\d*)[eE]\+?(?P<exponent>-?\d+)$"
_BYTES = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)


def scalar_text(column: pa.Array) -> pa.Array:
    """Return a column that is not nested as strings. Nulls stay nulls."""
    kind = column.type
    if pa.types.is_floating(kind):
        texts = _without_exponents(column.cast(pa.string()))
        if pa.types.is_float16(kind) or pc.all(pc.is_finite(column)).as_py() is False:
            texts = pc.replace_substring(pc.replace_substring(texts, "inf", "Infinity"), "nan", "NaN")
        return texts
    if pa.types.is_decimal(kind):
        return _without_exponents(column.cast(pa.string()))
    if pa.types.is_timestamp(kind):
        # An instant is stored in UTC, and is written so. A node need not know the zone's name.
        texts = _without_idle_zeros(column.view(pa.timestamp(kind.unit)).cast(pa.string()))
        return pc.binary_join_element_wise(texts, "+00:00", "") if kind.tz else texts
    if pa.types.is_time(kind):
        return _without_idle_zeros(column.cast(pa.string()))
    if any(test(kind) for test in _BYTES) or str(kind) == "binary_view":
        return _hexadecimal(column.cast(pa.binary()))
    return column.cast(pa.string())


def bytes_of(texts: pa.Array) -> pa.Buffer:
    """Return a string or binary array's values, one after another."""
    data, offsets = texts.buffers()[2], _offsets(texts)
    return data[int(offsets[0]) : int(offsets[-1])] if data else pa.py_buffer(b"")


def _offsets(texts: pa.Array) -> np.typing.NDArray[np.int32]:
    return np.frombuffer(texts.buffers()[1], np.int32, texts.offset + len(texts) + 1)[texts.offset :]


def _without_exponents(texts: pa.Array) -> pa.Array:
    """Write 1.5e+10 as 15000000000, since a numeric sort would take it for 1.5."""
    if not ((np.frombuffer(bytes_of(texts), np.uint8) | 32) == ord("e")).any():  # The bit 32 makes a letter small.
        return texts
    signs, firsts, rests, exponents = pc.extract_regex(texts, _SCIENTIFIC).flatten()
    for written in pc.unique(exponents).drop_null().to_pylist():
        chosen, point = pc.equal(exponents, written).fill_null(False), int(written) + 1
        digits = pc.binary_join_element_wise(firsts.filter(chosen), rests.filter(chosen), "")
        if point > 0:
            plain = pc.ascii_rtrim(pc.binary_replace_slice(pc.ascii_rpad(digits, point, "0"), point, point, "."), ".")
        else:
            plain = pc.binary_join_element_wise("0." + "0" * -point, digits, "")
        texts = pc.replace_with_mask(texts, chosen, pc.binary_join_element_wise(signs.filter(chosen), plain, ""))
    return texts


def _without_idle_zeros(times: pa.Array) -> pa.Array:
    """Drop zeros from a second's fraction, three at a time, so that the text does not depend on the stored unit."""
    return pc.ascii_rtrim(pc.replace_substring_regex(times, r"(\.\d*?)(000)+$", r"\1"), ".")


def _hexadecimal(column: pa.Array) -> pa.Array:
    offsets = _offsets(column)
    buffers = [None, pa.py_buffer((offsets - offsets[0]) * 2), pa.py_buffer(bytes_of(column).hex().lower())]
    return pc.if_else(column.is_valid(), pa.Array.from_buffers(pa.string(), len(column), buffers), None)
