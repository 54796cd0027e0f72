"""Reading CSV. Every value stays the text that was typed."""

from __future__ import annotations

import codecs
import io
from contextlib import suppress
from functools import reduce
from typing import Any, BinaryIO, Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from streamkit.tables.base import Settings, TableError
from streamkit.tables.csv_layout import HEAD_SIZE, Layout, layout_of, not_utf8
from streamkit.tables.csv_records import BadQuote, rows_of, whole_records

_BLOCK = 1 << 20
_UTF8 = ("", "utf-8", "utf-8-sig")


def cuts(file: BinaryIO, name: str, size: int, settings: Settings, split_size: int) -> list[int]:
    """Read the file through, since only that shows which line breaks are quoted. Only UTF-8 is cut."""
    starts = [0]
    file.seek(0)
    layout = layout_of(file.read(HEAD_SIZE), name, settings) if settings.encoding in _UTF8 else None
    if layout:
        position = file.seek(layout.start)
        block_size = min(split_size // 16 + 1, _BLOCK)
        with suppress(BadQuote):  # The last split's reader will report it.
            for block in whole_records(file.read, layout.delimiter, block_size):
                position += len(block)
                if size - position <= split_size // 10:
                    break
                if position >= (starts[-1] // split_size + 1) * split_size:
                    starts.append(position)
    return starts


def batches(file: BinaryIO, name: str, size: int, start: int, end: int, settings: Settings) -> Iterator[pa.RecordBatch]:
    """Yield the records between two cuts. A file that is read whole need not be seekable."""
    if file.seekable():
        file.seek(0)
    read = file.read if settings.encoding in _UTF8 else _as_utf8(file, name, settings.encoding)
    head = read(HEAD_SIZE)
    if not (layout := layout_of(head, name, settings)) or start == end:
        return
    if start:
        file.seek(start)
        lines, read = 0, _joined(b"", read, end - start)
    else:
        lines = _count_lines(head[: layout.start])
        read = _joined(head[layout.start :], read, end - layout.start if end < size else 1 << 62)

    def place(before: bytes) -> str:
        return f"{name}, line {_lines_before(file, start) + lines + _count_lines(before) + 1},"

    try:
        for block in whole_records(read, layout.delimiter, _BLOCK):
            yield from _parsed(block, layout, place).to_batches()
            lines += _count_lines(block)
    except BadQuote as fault:
        raise TableError(f"{place(b'')} is not valid CSV: {fault}.") from None


def _parsed(block: bytes, layout: Layout, place: Callable[[bytes], str]) -> pa.Table:
    """Return the wanted columns of some whole records. `place` names the line that follows the given bytes."""
    try:
        if not block.isascii():
            block.decode()
        table = _columns(block, layout, layout.places)
    except UnicodeDecodeError as error:
        raise not_utf8(place(block[: error.start])) from None
    except pa.ArrowInvalid as error:
        for row in rows_of(block, layout.delimiter):
            if len(row.values) != len(layout.names):
                text = block[row.start : row.end].decode().rstrip("\r\n")[:200]
                raise TableError(
                    f"{place(block[: row.start])} is a ragged row: cut at {layout.delimiter!r}, its number of values "
                    f"is {len(row.values)}, and the first row's is {len(layout.names)}: {text!r}"
                ) from None
        raise TableError(f"{place(b'')} or a later one, is not valid CSV: {error}") from None
    # The wanted columns can only raise a doubt about a row, and all the columns settle it.
    if len(layout.names) > 1 and not pc.all(_is_record(table, layout)).as_py():
        table = table.filter(_is_record(_columns(block, layout, list(range(len(layout.names)))), layout))
    return table.rename_columns([layout.names[each] for each in layout.places])


def _columns(block: bytes, layout: Layout, places: list[int]) -> pa.Table:
    def on_ragged(row: Any) -> str:
        return "error" if row.text.strip(f' \t\r\n"{layout.delimiter}') else "skip"

    names = [str(place) for place in range(len(layout.names))]
    wanted = [names[place] for place in places]
    if block.startswith(codecs.BOM_UTF8):
        block = b"\n" + block  # pyarrow would drop it, and the result would depend on where blocks start.
    return csv.read_csv(
        pa.BufferReader(block),
        csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
        csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True, invalid_row_handler=on_ragged),
        csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), check_utf8=False),
    )


def _is_record(table: pa.Table, layout: Layout) -> pa.ChunkedArray:
    """A spreadsheet's blank row has only empty values, and files that were joined repeat their header."""

    def differs_from(row: Sequence[str]) -> pa.ChunkedArray:
        columns = zip(map(int, table.column_names), table.columns)
        return reduce(pc.or_, (pc.not_equal(column, pa.scalar(row[place], pa.string())) for place, column in columns))

    is_filled = differs_from([""] * len(layout.names))
    return pc.and_(is_filled, differs_from(layout.header)) if layout.header else is_filled


def _joined(first: bytes, then: Callable[[int], bytes], length: int) -> Callable[[int], bytes]:
    """Return a function that reads the given bytes and then the stream, up to a length in all."""
    held = io.BytesIO(first)

    def read(count: int) -> bytes:
        nonlocal length
        count = min(count, length)
        data = held.read(count) or then(count)
        length -= len(data)
        return data

    return read


def _as_utf8(file: BinaryIO, name: str, encoding: str) -> Callable[[int], bytes]:
    """Return a function that reads the file as UTF-8. It may give more bytes than it is asked for."""
    decoder = codecs.getincrementaldecoder(encoding)()

    def read(count: int) -> bytes:
        text = ""
        try:
            while len(text) < count:
                data = file.read(count)
                text += decoder.decode(data, not data)
                if not data:
                    break
            return text.encode()
        except UnicodeError as error:
            reason = getattr(error, "reason", error)
            raise TableError(f"{name} is not in the `encoding` {encoding}: {reason}.") from None

    return read


def _count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")


def _lines_before(file: BinaryIO, start: int) -> int:
    if not start:
        return 0
    file.seek(0)
    return sum(_count_lines(file.read(min(_BLOCK, start - position))) for position in range(0, start, _BLOCK))
