"""Making an input smaller while it still shows a fault."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def shrink(items: list[T], still_shows: Callable[[list[T]], bool], seconds: float) -> list[T]:
    """Return the smallest part found in that time. The whole must show the fault."""
    deadline = time.monotonic() + seconds
    # Most faults show on the first few lines.
    size = 2
    while size < len(items) / 2 and time.monotonic() < deadline:
        if still_shows(items[:size]):
            items = items[:size]
        size *= 4
    chunk = len(items) // 2
    while chunk and time.monotonic() < deadline:
        for start in reversed(range(0, len(items), chunk)):
            smaller = items[:start] + items[start + chunk :]
            if smaller and time.monotonic() < deadline and still_shows(smaller):
                items = smaller
        chunk = min((chunk + 1) // 2, len(items) // 2) if chunk > 1 else 0
    return items
