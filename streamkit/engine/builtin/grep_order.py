"""The order in which Java's `grep` example prints matches that have equal counts.

Hadoop promises no order among equal keys, but people compare the first lines of this example with a handout's. So
this module takes the same steps as the unstable quicksort of a Hadoop map, over the distinct matches only.
"""

import numpy as np

from streamkit.columns.numbers import parse_longs
from streamkit.columns.records import Pairs
from streamkit.columns.strings import stack
from streamkit.formats.base import Reading
from streamkit.formats.sequence.reader import read_sequence_file
from streamkit.formats.sequence.writer import SequenceOutput
from streamkit.formats.splits import Split
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.units import MIB

_LARGEST_FILE = 4 * MIB  # This holds about 150,000 words. Sorting more of them in Python would be slow.
_SMALL_RANGE = 13


def arrange_for_sorting(counts: InputFile) -> None:
    """Rewrite a SequenceFile of matches and counts, so that streamkit's sort by falling count gives Java's order."""
    if counts.size > _LARGEST_FILE:
        return
    pieces = [records.pairs() for records in read_sequence_file(Split(counts, 0, counts.size), Reading(Conf()))]
    if not pieces:
        return
    matches, totals = stack([each.keys for each in pieces]).spans, stack([each.values for each in pieces]).spans
    keys = (-parse_longs(totals)).tolist()
    rows = list(reversed(range(len(keys))))  # A map's buffer holds its last record first.
    _quicksort(rows, keys, 0, len(rows), 4 * (len(rows) - 1).bit_length())
    order = np.array(rows[::-1])  # The shuffle reverses the records that have equal keys.
    arranged = Pairs(matches.pick(order), totals.pick(order), pieces[0].types)
    with open(counts.path, "wb") as file:
        SequenceOutput(Conf(), arranged.types).write(file, iter([arranged.batch()]), map)


def _quicksort(rows: list[int], keys: list[int], start: int, end: int, depth: int) -> None:
    """Sort a range of the rows by their keys. Where Hadoop would give up and use a heap, ties may differ."""
    if end - start < _SMALL_RANGE or not depth:
        rows[start:end] = sorted(rows[start:end], key=keys.__getitem__)
        return
    below, above = _partition(rows, keys, start, end)
    _quicksort(rows, keys, start, below, depth - 1)
    _quicksort(rows, keys, above, end, depth - 1)


def _partition(rows: list[int], keys: list[int], start: int, end: int) -> tuple[int, int]:
    """Group a range into rows below, at and above a pivot, and return where the middle group starts and ends."""

    def swap(one: int, other: int) -> None:
        rows[one], rows[other] = rows[other], rows[one]

    # The median of three rows goes to the start, as the pivot.
    middle = (start + end) // 2
    for one, other in ((middle, start), (middle, end - 1), (start, end - 1)):
        if keys[rows[one]] > keys[rows[other]]:
            swap(one, other)
    pivot = keys[rows[start]]

    # Two scans move toward each other. Each parks the rows that equal the pivot at its own end.
    left, right, parked_left, parked_right = start, end, start, end
    while True:
        while (left := left + 1) < right and keys[rows[left]] <= pivot:
            if keys[rows[left]] == pivot:
                swap(parked_left := parked_left + 1, left)
        while (right := right - 1) > left and keys[rows[right]] >= pivot:
            if keys[rows[right]] == pivot:
                swap(parked_right := parked_right - 1, right)
        if left >= right:
            break
        swap(left, right)

    # The parked rows move to where the scans met.
    below = above = left
    for place in range(parked_left, start - 1, -1):
        swap(place, below := below - 1)
    for place in range(parked_right, end):
        swap(place, above)
        above += 1
    return below, above
