"""Columns of numbers to and from text, by Java's rules."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from streamkit.columns.strings import Flags, Ints, Spans, Strings, column_values, join, kernels, overlay
from streamkit.errors import DataError

_DOUBLE = r"^[\x00- ]*\+?(-?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))[fFdD]?[\x00- ]*$"


def parse_longs(texts: Spans) -> NDArray[np.int64]:
    """Long.parseLong: a sign and digits, and nothing else."""
    # Most counts are one digit, which is its own value.
    digits = texts.data.take(texts.starts, mode="clip") - ord("0") if len(texts.data) else texts.lengths
    values = digits.astype(np.int64)
    if len(others := np.flatnonzero((texts.lengths != 1) | (digits > 9))):
        values[others] = _parsed_by_arrow(texts.pick(others))
    return values


def _parsed_by_arrow(texts: Spans) -> NDArray[np.int64]:
    signed = texts.pack()
    if not texts.lengths.all() or (signed.data - ord("0") > 9).any():
        signs = texts.data.take(texts.starts, mode="clip") * (texts.lengths > 1) if len(texts.data) else texts.lengths
        has_plus, has_sign = signs == ord("+"), (signs == ord("+")) | (signs == ord("-"))
        digits = Spans(texts.data, texts.starts + has_sign, texts.lengths - has_sign).pack()
        _refuse(texts, (digits.strip_left("0123456789").lengths > 0) | (texts.lengths == 0), "a whole number")
        if has_plus.any():
            signed = Spans(texts.data, texts.starts + has_plus, texts.lengths - has_plus).pack()
    try:
        return column_values(_cast(signed.to_arrow(pa.string()), pa.int64()), np.int64)
    except pa.ArrowInvalid as error:
        raise DataError(f"A value does not fit in 64 bits. {error}") from None


def parse_doubles(texts: Spans) -> NDArray[np.float64]:
    column = texts.pack().to_arrow()
    matches = kernels.call_function("count_substring_regex", [column], kernels.MatchSubstringOptions(_DOUBLE))
    _refuse(texts, column_values(matches, np.int32) == 0, "a number")
    bare = kernels.call_function("replace_substring_regex", [column], kernels.ReplaceSubstringOptions(_DOUBLE, r"\1"))
    return column_values(_cast(bare.view(pa.string()), pa.float64()), np.float64)


def format_longs(values: Ints) -> Spans:
    return _formatted(values.astype(np.int64)).spans


def format_floats(values: NDArray[np.floating[Any]]) -> Spans:
    """Double.toString or Float.toString: the shortest digits, with an exponent outside 0.001 to 10,000,000."""
    with np.errstate(invalid="ignore"):
        is_plain = (values == 0) | ((np.abs(values) >= values.dtype.type(1e-3)) & (np.abs(values) < 1e7))
        fraction = Spans.repeated(b".0", len(values))._replace(lengths=2 * (values == np.floor(values)))
    texts = _formatted(values).spans
    result = join(texts, fraction).spans
    if len(rows := np.flatnonzero(~is_plain & np.isfinite(values))):
        result = overlay(result, rows, _with_exponents(texts.pick(rows)))
    rows = np.flatnonzero(~np.isfinite(values))
    kinds = 1 + np.isposinf(values[rows]).astype(np.intp) - np.isneginf(values[rows])
    return overlay(result, rows, Strings.of([b"-Infinity", b"NaN", b"Infinity"]).spans.pick(kinds))


def _with_exponents(texts: Spans) -> Spans:
    """Arrow's text of numbers other than zero, such as -0.00012 or 1e+30, as -1.2E-4 or 1.0E30."""
    data, starts, lengths = texts
    signs = texts._replace(lengths=(data.take(starts) == ord("-")).astype(np.int32))
    packed = texts.pack()
    e_at, point_at = _find(packed, b"e"), _find(packed, b".")
    padded = Spans(data, starts + signs.lengths, e_at - signs.lengths).pack().replace(b".", b"")
    significant = padded.strip_left("0")
    exponents = np.minimum(point_at, e_at) - signs.lengths - 1 - (padded.lengths - significant.lengths)
    given = np.flatnonzero(e_at < lengths)
    exponents[given] += parse_longs(Spans(data, starts + e_at + 1, lengths - e_at - 1).pick(given))
    digits = significant.strip_right("0").spans
    first = digits._replace(lengths=np.ones_like(digits.lengths))
    rest = Spans(digits.data, digits.starts + 1, digits.lengths - 1)
    point = Spans.repeated(b".0", texts.size)._replace(lengths=1 + (rest.lengths == 0))
    return join(signs, first, point, rest, b"E", format_longs(exponents)).spans


def _find(texts: Strings, part: bytes) -> Ints:
    """Where it first starts in each, or else the end."""
    found = kernels.call_function("find_substring", [texts.to_arrow()], kernels.MatchSubstringOptions(part))
    positions = column_values(found, np.int32)
    return np.where(positions < 0, texts.lengths, positions)


def _formatted(values: NDArray[Any]) -> Strings:
    column = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values.copy())])
    return Strings.from_arrow(_cast(column, pa.string()))


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
    return kernels.call_function("cast", [column], kernels.CastOptions.safe(kind))


def _refuse(texts: Spans, is_bad: Flags, wanted: str) -> None:
    if is_bad.any():
        raise DataError(
            f"The value {texts.item(int(is_bad.argmax()))[:100].decode(errors='replace')!r} is not {wanted}."
        )
