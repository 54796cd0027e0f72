"""Key orders. Each encodes keys as sort keys, whose byte order is the wanted order, so one sort serves them all."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from streamkit.columns.delimiters import KeyFields, Selection
from streamkit.columns.records import Batch
from streamkit.columns.strings import Flags, Ints, Spans, Strings, join
from streamkit.events import Observe
from streamkit.hadoop.keyspec import KeySpec

# An Order returns a batch's sort keys. Where no order is given, the keys themselves are the sort keys.
Order = Callable[[Batch], Strings]

_DIGITS = "0123456789"
_MISSING, _END, _ESCAPE = 0, 1, 2
_LONGEST_SHORT = 125  # One byte counts up to this many integer digits. A longer number has four more count bytes.


class KeyFieldOrder:
    """KeyFieldBasedComparator's order. It calls `observe` for keys that Hadoop does not sort reliably."""

    def __init__(self, specs: Sequence[KeySpec], separator: bytes, observe: Observe) -> None:
        self._specs = specs
        self._separator = separator
        self._observe = observe

    def __call__(self, batch: Batch) -> Strings:
        fields = KeyFields(batch.lines, batch.key_lengths, self._separator)
        columns = [self._encode(spec, fields.select(spec)) for spec in self._specs]
        return columns[0] if len(columns) == 1 else join(*(column.spans for column in columns))

    def _encode(self, spec: KeySpec, selection: Selection) -> Strings:
        if selection.missing.any():
            self._observe("missing sort field", field=spec.first_field)
        if spec.numeric:
            column, is_irregular = _encode_numbers(selection, self._separator[0])
            if is_irregular:
                number = _with_exponent(selection.spans)
                self._observe("exponent" if number else "odd number", field=spec.first_field, number=number)
        else:
            column = _encode_text(selection)
        return Strings(~column.data, column.offsets) if spec.reverse else column


def _with_exponent(fields: Spans) -> str | None:
    """Return the first field that starts with a number such as 2e-05."""
    text = join(Spans.repeated(b"\n", fields.size), fields).data
    match = re.search(rb"\n([-+]?(?:\d++\.?\d*+|\.\d+)[eE][-+]?\d+)\b", text.data)
    return match[1].decode() if match else None


def _encode_text(selection: Selection) -> Strings:
    """Encode each field as its text and an end byte, which is lower than any text and lowest for a missing field."""
    spans = selection.spans
    column = spans._replace(lengths=spans.lengths + 1).pack()
    data = column.data
    data[column.offsets[1:] - 1] = 255
    if data.min() <= _ESCAPE:
        # The text contains the lowest bytes itself, so each is escaped as two higher bytes.
        for byte in (_ESCAPE, _END, _MISSING):
            column = column.replace(bytes([byte]), bytes([_ESCAPE, _ESCAPE + 1 + byte]))
        data = column.data
    data[column.offsets[1:] - 1] = ~selection.missing
    return Strings(data, column.offsets)


def _encode_numbers(selection: Selection, separator: int) -> tuple[Strings, bool]:
    """Encode the decimal number that starts each field. Also return whether any field is not just a plain number.

    A number is encoded as its count of integer digits, its significant digits with the point, and an end byte.
    The count has its top bit set, and a negative number has every bit inverted.
    """
    data, starts, lengths = selection.spans
    negative = (data.take(starts) == ord("-")) & (lengths > 0)
    unsigned = Spans(data, starts + negative, lengths - negative)
    ends = starts + lengths
    significant = unsigned.pack().strip_left("0")
    starts = ends - significant.lengths
    integer_digits = significant.lengths - significant.strip_left(_DIGITS).lengths
    stops = starts + integer_digits  # This is the position after the last significant digit.
    number_ends = stops

    with_point = np.flatnonzero((data.take(stops) == ord(".")) & (stops < ends))
    if len(with_point):
        points = stops.take(with_point)
        after = Spans(data, points + 1, ends.take(with_point) - points - 1)
        fraction = after._replace(lengths=after.lengths - after.pack().strip_left(_DIGITS).lengths)
        kept = fraction.pack().strip_right("0").lengths
        number_ends = stops.copy()
        number_ends[with_point] += 1 + fraction.lengths
        stops[with_point] += kept + (kept > 0)

    not_a_number = (number_ends == unsigned.starts) | ((number_ends < ends) & (data.take(number_ends) != separator))
    widths = starts + integer_digits - unsigned.starts
    zero_padded = (starts > unsigned.starts) & (widths > 1)
    is_irregular = bool(
        (not_a_number & ~selection.missing).any() or (zero_padded.any() and widths.min() != widths.max())
    )
    digits = Spans(data, starts, stops - starts)
    return _frame_digits(digits, integer_digits, negative & (digits.lengths > 0), selection.missing), is_irregular


def _frame_digits(digits: Spans, integer_digits: Ints, negative: Flags, missing: Flags) -> Strings:
    is_long = integer_digits > _LONGEST_SHORT
    header = 1 + 4 * is_long
    # Copy each number with room for its count before it and its end byte after it, and then fill those in.
    padded = np.concatenate([np.zeros(5, np.uint8), digits.data])
    column = Spans(padded, digits.starts + 5 - header, digits.lengths + header + 1).pack()
    data, heads = column.data, column.offsets[:-1]
    data[heads] = (128 + np.minimum(integer_digits, _LONGEST_SHORT + 1)) * ~missing
    if is_long.any():
        counts = integer_digits[is_long].astype(">u4").view(np.uint8).reshape(-1, 4)
        data[heads[is_long, None] + np.arange(1, 5)] = counts
    data[column.offsets[1:] - 1] = _END
    if negative.any():
        data ^= np.repeat(negative * np.uint8(255), column.lengths)
    return Strings(data, column.offsets)
