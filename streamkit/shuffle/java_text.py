"""Bytes as Java sees them once they are a String, in which invalid UTF-8 has become U+FFFD."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamkit.shuffle.marks import NEWLINE
from streamkit.shuffle.strings import Ints, Spans, Strings, as_bytes, join


def as_java_strings(lines: Strings) -> Strings:
    """Newline-ended strings after a trip through java.lang.String."""
    if not lines.size or lines.data.max() < 128:
        return lines
    return Strings(*recode(lines, "utf-8", np.dtype(np.uint8)))


def java_strings(column: Spans) -> Spans:
    if not len(column.data) or column.data.max() < 128:
        return column
    lines = as_java_strings(join(column, b"\n")).spans
    return lines._replace(lengths=lines.lengths - 1)


def java_decode(data: bytes) -> str:
    """Decode as Java does, which replaces an encoded surrogate by one character where Python gives three."""
    return re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", data).decode(errors="replace")


def recode(lines: Strings, encoding: str, unit: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    units = as_bytes(java_decode(lines.data.tobytes()).encode(encoding)).view(unit)
    newlines = np.flatnonzero(units == NEWLINE)
    if len(newlines) > lines.size:  # some lie inside the strings
        newlines = newlines[np.searchsorted(np.flatnonzero(lines.data == NEWLINE), lines.offsets[1:] - 1)]
    return units, np.concatenate([[0], newlines + 1]).astype(np.int32)
