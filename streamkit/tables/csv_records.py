"""Finding where a CSV's records end. A quote opens a quoted value only as the value's first character."""

from __future__ import annotations

import re
from typing import Callable, Iterator, NamedTuple

import numpy as np

_QUOTED = rb'"[^"]*(?:""[^"]*)*"'
_LONGEST_RECORD = 64 << 20


class BadQuote(Exception):
    """The record after the last block cannot be read. The message says why."""


class Row(NamedTuple):
    start: int
    end: int
    values: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for value in self.values if value.strip())


def rows_of(data: bytes, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not blank. This is slow, and serves for a file's first rows and for messages."""
    value = re.compile(b"(%s)?([^%s\r\n]*)(\r\n|.|\\Z)" % (_QUOTED, re.escape(delimiter).encode()), re.DOTALL)
    start, values = 0, []
    for match in value.finditer(data):
        quoted, plain, after = match.groups(b"")
        values.append((quoted[1:-1].replace(b'""', b'"') + plain).decode(errors="replace"))
        if after != delimiter.encode():
            row = Row(start, match.end(), values)
            yield from [row] if row.filled else []
            start, values = match.end(), []


def whole_records(read: Callable[[int], bytes], delimiter: str, block_size: int) -> Iterator[bytes]:
    """Yield a stream in blocks that end where records do. A line break is added if the last record has none."""
    mark = re.escape(delimiter).encode()
    value = b'(?:%s|[^"%s\r\n][^%s\r\n]*|)' % (_QUOTED, mark, mark)
    some_records = re.compile(b"(?:%s(?:%s%s)*[\r\n]){1,256}" % (value, mark, value))
    text_after_quote = re.compile(b'(?:%s%s)*%s[^"%s\r\n]' % (value, mark, _QUOTED, mark))
    rest = b""
    while True:
        more = read(max(block_size, len(rest)))
        if more.endswith(b"\r"):
            more += read(1)  # The two halves of a CRLF stay in one block.
        if not more and not rest:
            return
        data = rest + (more or b"\n")
        end = _end_by_parity(data, delimiter)
        if end is None:
            end = 0
            while match := some_records.match(data, end):
                end = match.end()
        if end:
            yield data[:end]
        rest = data[end:]
        if text_after_quote.match(rest):
            raise BadQuote('text follows the quote that ends a value. A quote inside a quoted value is written ""')
        if rest and not more:
            raise BadQuote("a quote is never closed. The file may have been cut short")
        if len(rest) > _LONGEST_RECORD:
            raise BadQuote(f"a record is over {_LONGEST_RECORD >> 20} MiB long. A quote may never be closed")


def _end_by_parity(data: bytes, delimiter: str) -> int | None:
    """Return the end of the last whole record, or None if a quote lies where counting quotes would mislead."""
    end = len(data)
    if b'"' not in data:
        return _after_line_break(data, 0, end)
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_edge = np.zeros(256, bool)
    is_edge[list(f'"\r\n{delimiter}'.encode())] = True
    # At either end of the data, clipping gives the quote itself, which passes.
    before, after = codes.take(quotes[::2] - 1, mode="clip"), codes.take(quotes[1::2] + 1, mode="clip")
    if not (is_edge.take(before).all() and is_edge.take(after).all()):
        return None
    for count in range(len(quotes) // 2 * 2, -1, -2):
        start, stop = quotes[count - 1] if count else 0, quotes[count] if count < len(quotes) else end
        if found := _after_line_break(data, start, stop):
            return found
    return 0


def _after_line_break(data: bytes, start: int, stop: int) -> int:
    newline = data.rfind(b"\n", start, stop)
    return max(newline, data.rfind(b"\r", max(newline, start), stop)) + 1
