"""Sort each user's clicks by time, and cut them at the gaps."""

import os

from clicks import read_clicks


def mapper(lines):
    """Yield `user<TAB>time` for each click. job.toml partitions by the user, and sorts by user and then time."""
    for click in read_clicks(lines):
        yield click.user, click.time


def reducer(groups):
    """Yield `user<TAB>start<TAB>end<TAB>clicks`. The shuffle has put each user's times in order."""
    gap = int(os.environ["GAP"])
    for user, times in groups:
        start = end = int(next(times))
        clicks = 1
        for time in map(int, times):
            if time - end > gap:
                yield user, start, end, clicks
                start, clicks = time, 0
            end, clicks = time, clicks + 1
        yield user, start, end, clicks
