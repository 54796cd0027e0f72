#!/usr/bin/env python3
"""Print `user<TAB>start<TAB>end<TAB>clicks`. The shuffle has put each user's times in order."""

import os

from streamkit.task import run_reducer


def reducer(groups):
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


if __name__ == "__main__":
    run_reducer(reducer)
