"""Columns of numbers to and from text, by Java's rules."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from streamkit.columns.strings import Flags, Ints, Spans, Strings, column_values, compute, join, number_column, stack
from streamkit.errors import DataError

_DOUBLE = r"^[\x00- ]*\+?(-?(?:NaN|Infinity|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?))[fFdD]?[\x00- ]*$"
_DIGITS = "0123456789"
_EXPONENTS = np.arange(-324, 309)
_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in _EXPONENTS.tolist()])


def parse_longs(texts: Spans) -> NDArray[np.int64]:
    """Parse as Long.parseLong does, which accepts an optional sign, then digits, and nothing else."""
    column = texts.pack()
    if not texts.lengths.all() or (column.data - ord("0") > 9).any():
        unsigned = column.strip_left("+-")
        has_other_bytes = unsigned.strip_left(_DIGITS).lengths > 0
        has_two_signs = texts.lengths - unsigned.lengths > 1
        _refuse(texts, has_other_bytes | has_two_signs | (unsigned.lengths == 0), "a whole number")
        column = column.strip_left("+")
    try:
        return column_values(_cast(column.to_arrow(), pa.int64()), np.int64)
    except pa.ArrowInvalid as error:
        raise DataError(f"A value does not fit in 64 bits. {error}") from None


def parse_doubles(texts: Spans) -> NDArray[np.float64]:
    column = texts.pack().to_arrow()
    matches = compute("count_substring_regex", [column], "MatchSubstringOptions", pattern=_DOUBLE)
    _refuse(texts, column_values(matches, np.int32) == 0, "a number")
    bare = compute("replace_substring_regex", [column], "ReplaceSubstringOptions", pattern=_DOUBLE, replacement=r"\1")
    return column_values(_cast(bare, pa.float64()), np.float64)


def format_longs(values: Ints) -> Spans:
    return _formatted(values.astype(np.int64)).spans


def format_floats(values: NDArray[np.floating[Any]]) -> Spans:
    """Format as Double.toString or Float.toString does, with an exponent outside 0.001 to 10,000,000."""
    texts = _formatted(values).replace(b"inf", b"Infinity").replace(b"nan", b"NaN")
    with np.errstate(invalid="ignore"):
        is_plain = (values == 0) | ((np.abs(values) >= values.dtype.type(1e-3)) & (np.abs(values) < 1e7))
        fraction = Spans.repeated(b".0", len(values))._replace(lengths=2 * (is_plain & (values == np.floor(values))))
    rows = np.flatnonzero(~is_plain & np.isfinite(values))
    both_forms = stack([join(texts.spans, fraction).spans, _with_exponents(values[rows])])
    chosen = np.arange(len(values))
    chosen[rows] = np.arange(len(values), both_forms.size)
    return both_forms.spans.pick(chosen)


def _with_exponents(values: NDArray[np.floating[Any]]) -> Spans:
    """Format finite values other than zero as Java does with an exponent, such as -1.2E-4 or 1.0E30."""
    with np.errstate(over="ignore"):
        powers = _POWERS_OF_TEN.astype(values.dtype)
    exponents = _EXPONENTS.take(powers.searchsorted(np.abs(values), side="right") - 1)
    # Arrow prints 0.00012 or 1e+30. Only the significant digits are taken from that.
    texts = _formatted(np.abs(values)).replace(b".", b"").strip_left("0")
    before_exponent = texts.spans._replace(lengths=texts.lengths - texts.strip_left(_DIGITS).lengths)
    data, starts, lengths = before_exponent.pack().strip_right("0").spans
    sign = Spans.repeated(b"-", len(values))._replace(lengths=(values < 0).astype(np.int32))
    point = Spans.repeated(b".0", len(values))._replace(lengths=np.where(lengths == 1, 2, 1))
    first, rest = Spans(data, starts, np.ones_like(lengths)), Spans(data, starts + 1, lengths - 1)
    return join(sign, first, point, rest, b"E", format_longs(exponents)).spans


def _formatted(values: NDArray[Any]) -> Strings:
    return Strings.from_arrow(_cast(number_column(values), pa.string()))


def _cast(column: pa.Array, kind: pa.DataType) -> pa.Array:
    return compute("cast", [column], "CastOptions", target_type=kind)


def _refuse(texts: Spans, is_bad: Flags, wanted: str) -> None:
    if is_bad.any():
        text = texts.item(int(is_bad.argmax()))[:100].decode(errors="replace")
        raise DataError(f"The value {text!r} is not {wanted}.")
