"""Finding a CSV's delimiter and header from its first rows."""

from __future__ import annotations

import codecs
from itertools import islice
from typing import NamedTuple, Sequence

from streamkit.tables.base import Settings, TableError
from streamkit.tables.csv_records import Row, rows_of
from streamkit.tables.lines import folded, pick_columns

HEAD_SIZE = 1 << 20
_DELIMITERS = ",;\t|"
_ROWS_SEEN = 30
_NOT_CSV = {
    b"PAR1\x15": 'is Parquet. Write input_format = "parquet"',
    b"PK\x03\x04": "is a zip archive or a spreadsheet's own file. Unpack it, or save it as CSV",
    b"\x1f\x8b": "is compressed with gzip. Give it a name that ends in .gz",
    codecs.BOM_UTF8.decode(
        "latin-1"
    ).encode(): "is UTF-8, and not in `encoding`. Convert the other files to UTF-8, and leave it out",
    codecs.BOM_UTF32_LE: 'is UTF-32. Write encoding = "utf-32" in job.toml',
    codecs.BOM_UTF16_LE: 'is UTF-16. Write encoding = "utf-16" in job.toml',
    codecs.BOM_UTF16_BE: 'is UTF-16. Write encoding = "utf-16" in job.toml',
}


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # of all the columns, which are numbers if there is no header
    places: list[int]  # of the wanted columns, from 0
    start: int  # of the first record
    header: Sequence[str] = ()  # as it was typed


def layout_of(head: bytes, name: str, settings: Settings) -> Layout | None:
    """Return the layout of a file that starts with those bytes, or None if it has no rows."""
    for magic, fault in _NOT_CSV.items():
        if head.startswith(magic):
            raise TableError(f"{name} {fault}.")
    if b"\0" in head[:4]:
        raise TableError(f'{name} is not UTF-8 text. If it is a CSV, give its `encoding`, such as "utf-16-le".')
    text = head[len(codecs.BOM_UTF8) :] if head.startswith(codecs.BOM_UTF8) else head
    seen = {each: list(islice(rows_of(text, each), _ROWS_SEEN)) for each in settings.delimiter or _DELIMITERS}
    if not all(seen.values()) and len(head) < HEAD_SIZE:
        return None
    tables = {each: _from_header(rows, settings) for each, rows in seen.items() if rows}
    tables = {each: rows for each, rows in tables.items() if _has_names(rows[0], settings)} or tables
    delimiter = _delimiter(tables, name) if tables else ""
    if not tables or tables[delimiter][0].end >= HEAD_SIZE - len(codecs.BOM_UTF8):
        raise TableError(f"The first row of {name} does not end within {HEAD_SIZE >> 20} MiB.")
    first, *later = tables[delimiter]
    skipped = len(head) - len(text)
    if not settings.header:
        numbers = [str(place + 1) for place in range(len(first.values))]
        return Layout(delimiter, numbers, pick_columns(numbers, settings, name), skipped)
    try:
        text[: first.end].decode()
    except UnicodeDecodeError:
        raise not_utf8(f"The header of {name}") from None
    is_named = _names(settings) and _has_names(first, settings)
    if not is_named and first.filled == 1 and first.values[0].strip() and any(row.filled > 1 for row in later):
        header = next(row for row in later if row.filled > 1)
        raise TableError(
            f"{name} starts with {first.values[0][:80]!r}, which looks like a title, above {header.values!r:.600}. "
            "A title is skipped only if `columns` gives names, and a later row has them all."
        )
    names = [value.strip() for value in first.values]
    if not settings.columns and len(set(names)) < len(names):
        twice = next(each for each in names if names.count(each) > 1)
        raise TableError(f"{name} has several columns named {twice!r}. Choose among its columns with `columns`.")
    return Layout(delimiter, names, pick_columns(names, settings, name), skipped + first.end, first.values)


def not_utf8(place: str) -> TableError:
    return TableError(f'{place} is not UTF-8. Give the file\'s encoding in job.toml, as in encoding = "cp1252".')


def _names(settings: Settings) -> set[str]:
    return {folded(each) for each in settings.columns if isinstance(each, str)}


def _has_names(row: Row, settings: Settings) -> bool:
    return _names(settings) <= set(map(folded, row.values))


def _from_header(rows: list[Row], settings: Settings) -> list[Row]:
    """Leave out the title rows above the row that has the wanted names. A record must never pass for a title."""
    for place, header in enumerate(rows):
        if _has_names(header, settings):
            is_titled = all(row.filled < header.filled and not _is_full(row, header) for row in rows[:place])
            return rows[place:] if is_titled else rows
    return rows


def _is_full(row: Row, header: Row) -> bool:
    """A title is shorter than the header, or is padded with empty values at its end."""
    return len(row.values) == len(header.values) and bool(row.values[-1].strip())


def _delimiter(tables: dict[str, list[Row]], name: str) -> str:
    """Choose the delimiter that cuts the first row, and cuts the others alike."""
    widths = {each: [len(row.values) for row in rows] for each, rows in tables.items()}
    cutting = [each for each in tables if widths[each][0] > 1]
    even = [each for each in cutting if len(set(widths[each])) == 1]
    if len(even) > 1:
        raise TableError(f"{name} could be cut at {' or at '.join(map(repr, even))}. Give its `delimiter` in job.toml.")
    return max(even or cutting or tables, key=lambda each: widths[each][0])
