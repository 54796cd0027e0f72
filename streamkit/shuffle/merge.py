"""The reduce side of the shuffle: runs are cut into key ranges, and each range is sorted on a thread.

Each run is read a window at a time. All that lies up to the lowest of the windows' last keys is
complete, so it can be cut off and sorted. Among equal keys the earlier run comes first, which also
lets one key of any size stream through.
"""

import heapq
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from streamkit.columns.strings import Strings, column_values, number_column
from streamkit.shuffle.collect import new_keys
from streamkit.shuffle.pipeline import map_ahead
from streamkit.shuffle.runs import PAGE, Pieces, Run, Segment, Store
from streamkit.shuffle.sort import sort_keys

MOST_RUNS = 640  # Every range reads from every run, so more runs than this are first merged in groups.
_USUAL_RANGE = 12 << 20
_IN_CACHE = 2 << 20
_BYTES_PER_SLICE = 96 << 10  # At this size, cutting a slice under the GIL costs far less than sorting it.

Slice = list[pa.Array]  # Some pieces of one run, as columns of lines, key lengths and perhaps sort keys.


class Merged(NamedTuple):
    pieces: Pieces
    groups: int  # The number of distinct keys. The first key may continue from the previous range.


class Merger(NamedTuple):
    store: Store
    pool: Executor
    memory: int  # the bytes that one merge may use
    ahead: int  # the most ranges sorted before they are asked for

    def merge(self, runs: list[Run]) -> Iterator[Merged]:
        return self._merge(self._few_enough(runs), keep_sort_keys=False)

    def _merge(self, runs: list[Run], keep_sort_keys: bool) -> Iterator[Merged]:
        if not runs:
            return iter(())
        # A range is in memory twice while it is sorted. One more is being cut, and one written.
        room = self.memory - self._window_room
        range_size = min(max(_USUAL_RANGE, len(runs) * _BYTES_PER_SLICE), room // 4)
        ahead = min((room // range_size - 2) // 2, self.ahead)
        window = min(self._window_room // len(runs), range_size // min(len(runs), 8))
        pages = max(window // PAGE, 1)
        if len(runs) == 1:
            pages = min(pages, _IN_CACHE // PAGE)
            return map(_already_sorted, _windows(runs[0], pages, pages))
        ranges = _ranges(runs, pages, range_size)
        return map_ahead(lambda slices: _sort_range(slices, keep_sort_keys), ranges, self.pool, ahead)

    @property
    def _window_room(self) -> int:
        return self.memory * 3 // 8

    def _few_enough(self, runs: list[Run]) -> list[Run]:
        """Merge as few neighbouring runs as possible, until one window of each run fits in memory."""
        room = self._window_room

        def cost(run: Run) -> int:
            heaviest = max(segment.stored.heaviest_piece for segment in run)
            return min(max(heaviest, room // MOST_RUNS), room // 2)

        while (excess := sum(map(cost, runs)) - room) > 0:
            waiting, runs = deque(runs), []
            while excess > 0 and len(waiting) > 1:
                group = [waiting.popleft()]
                used = cost(group[0])
                while waiting and used + cost(waiting[0]) <= room and used - cost(group[0]) < excess:
                    used += cost(waiting[0])
                    group.append(waiting.popleft())
                stored = [self.store.put(merged.pieces) for merged in self._merge(group, keep_sort_keys=True)]
                runs.append([Segment(each, 0, each.count) for each in stored])
                excess -= used - cost(runs[-1])
            runs += waiting
        return runs


class _Cursor:
    """Holds the part of a run that has been read but not yet given to a range."""

    def __init__(self, run: Run, number: int, pages: int, with_sort_keys: bool) -> None:
        self._with_sort_keys = with_sort_keys
        # The first windows differ in size. Otherwise runs with similar keys would all end their windows together.
        self._loads = _windows(run, 1 + int(number * 0.618 % 1 * pages), pages)
        self._in_range: list[Slice] = []
        self._row = self._count = 0

    def advance(self) -> tuple[bytes, int] | None:
        """Add the rest of this window to the range and read the next. Return the new window's last key and weight."""
        self._add_up_to(self._count)
        pieces = next(self._loads, None)
        if pieces is None:
            self._columns = []
            return None
        self._columns = [pieces.lines.to_arrow(), number_column(pieces.key_lengths)]
        if self._with_sort_keys:
            self._columns.append((pieces.sort_keys or pieces.keys.pack()).to_arrow())
        data, starts, lengths = (array.data for array in pieces.ordered_by)
        self._key: Callable[[int], bytes] = lambda row: data[starts[row] : starts[row] + lengths[row]].tobytes()
        self._row, self._count = 0, pieces.lines.size
        return self._key(self._count - 1), pieces.weight

    def cut(self, bound: bytes | None, inclusive: bool) -> list[Slice]:
        """Add the pieces up to the key `bound` to the range, and return all that this run gives to the range."""
        if bound is not None and self._row < self._count and self._key(self._row) <= bound:
            bisect = bisect_right if inclusive else bisect_left
            self._add_up_to(bisect(range(self._count), bound, self._row, key=self._key))
        slices, self._in_range = self._in_range, []
        return slices

    def _add_up_to(self, stop: int) -> None:
        if stop > self._row:
            self._in_range.append([column.slice(self._row, stop - self._row) for column in self._columns])
            self._row = stop


def _windows(run: Run, first_pages: int, pages: int) -> Iterator[Pieces]:
    wanted = first_pages
    for stored, row, stop in run:
        page_rows = stored.page_rows.data
        while row < stop:
            page = bisect_right(page_rows, row)
            end = min(page_rows[page + wanted - 1], stop) if page + wanted <= len(page_rows) else stop
            yield stored.load(row, end)
            row, wanted = end, pages


def _ranges(runs: list[Run], pages: int, range_size: int) -> Iterator[list[Slice]]:
    with_sort_keys = any(segment.stored.has_sort_keys for run in runs for segment in run)
    cursors = [_Cursor(run, number, pages, with_sort_keys) for number, run in enumerate(runs)]
    heap = []
    for number, cursor in enumerate(cursors):
        if window := cursor.advance():
            heap.append((window[0], number, window[1]))
    heapq.heapify(heap)
    wanted = range_size // 16  # The first ranges are small, so that the reducer starts soon.
    while heap:
        weight, wanted = 0, min(2 * wanted + 1, range_size)
        while heap and weight < wanted:
            bound, bound_run, window_weight = heapq.heappop(heap)
            weight += window_weight
            if window := cursors[bound_run].advance():
                heapq.heappush(heap, (window[0], bound_run, window[1]))
        slices: list[Slice] = []
        for number, cursor in enumerate(cursors):
            # The run that set the bound has added its whole window. Its next window belongs to a later range.
            slices += cursor.cut(None if number == bound_run else bound, inclusive=number < bound_run)
        if slices:
            yield slices


def _already_sorted(pieces: Pieces) -> Merged:
    return Merged(pieces, 1 + int(np.count_nonzero(pieces.keys.pack().against_previous("not_equal"))))


def _sort_range(slices: list[Slice], keep_sort_keys: bool) -> Merged:
    lines, key_lengths, *encoded = (pa.concat_arrays(column) for column in zip(*slices, strict=True))
    slices.clear()
    sort_column = Strings.from_arrow(encoded[0]) if encoded else None
    pieces = Pieces(Strings.from_arrow(lines), column_values(key_lengths, np.int32), sort_column)
    ordered = sort_keys(pieces.ordered_by)
    is_new = new_keys(pieces.keys, ordered) if sort_column else ordered.is_new
    kept = sort_column.take(ordered.order) if sort_column and keep_sort_keys else None
    in_order = Pieces(pieces.lines.take(ordered.order), pieces.key_lengths.take(ordered.order), kept)
    return Merged(in_order, int(np.count_nonzero(is_new)))
