"""Searching by halves for the line that makes a script fail."""

from collections.abc import Callable

import numpy as np

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.strings import Bytes, Ints


def line_offsets(data: Bytes) -> Ints:
    """Return where each line starts, and last where the final one ends."""
    return np.concatenate([[0], np.flatnonzero(data == NEWLINE) + 1])


def first_failing_line(data: Bytes, fails: Callable[..., bool], remembers: bool) -> tuple[int, int] | None:
    """Return the start and end of the first line with which the script fails, and without which it does not.

    `fails(*pieces)` runs the script. Unless it `remembers`, it is not given the lines that it has already passed.
    """
    ends = line_offsets(data)
    low, high = 0, len(ends) - 1
    while True:
        middle = (low + high + 1) // 2
        # The first line always stays, since it may be a header.
        before = data[: ends[low if remembers else min(low, 1)]]
        if fails(before, data[ends[low] : ends[middle]]):
            if middle == low + 1:
                return int(ends[low]), int(ends[middle])
            high = middle
        elif middle == high:
            return None
        else:
            low = middle
