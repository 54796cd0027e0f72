"""Guessing where records that span lines begin."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate

_LONGEST_GROUP = 8
_STRING = re.compile(rb'"(?:\\.|[^"\\])*"')
_LEADER = re.compile(rb"\d+|[A-Za-z]+|.?")


def guesses(lines: list[bytes]) -> Iterator[tuple[str, list[int]]]:
    """Yield kinds of record in words, each with the rows (but the first) at which such a record could start."""

    def rows(starts_record: Callable[[int], object]) -> list[int]:
        return [row for row in range(1, len(lines)) if starts_record(row)]

    quotes = list(accumulate(line.count(b'"') for line in lines))
    depths = list(accumulate(map(_brackets_opened, lines)))
    leaders = list(map(_leader, lines))
    yield "a quoted field holds a line break", rows(lambda row: quotes[row - 1] % 2 == 0)
    yield "brackets close on a later line, as in pretty JSON", rows(lambda row: depths[row - 1] == 0)
    yield "blank lines part them", rows(lambda row: not lines[row - 1].strip() or not lines[row].strip())
    yield "a backslash continues a line", rows(lambda row: not lines[row - 1].endswith(b"\\"))
    for size in range(2, _LONGEST_GROUP + 1):
        yield f"each has {size} lines", list(range(size, len(lines), size))
    yield "indented lines continue them", rows(lambda row: not lines[row][:1].isspace())
    yield "each starts as the file's first line does", rows(lambda row: leaders[row] == leaders[0])


def _brackets_opened(line: bytes) -> int:
    bare = _STRING.sub(b"", line)
    return sum(map(bare.count, b"{[")) - sum(map(bare.count, b"}]"))


def _leader(line: bytes) -> bytes:
    """Return a line's first word or sign. All numbers count as one, since a log's records start with a date."""
    leader: bytes = _LEADER.findall(line)[0]
    return b"0" if leader.isdigit() else leader
