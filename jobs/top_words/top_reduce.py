#!/usr/bin/env python3
"""The shuffle has put the commonest words first, so keep the first $TOP of them."""

import os
from itertools import islice

from streamkit.task import run_reducer


def reducer(groups):
    for word, counts in islice(groups, int(os.environ["TOP"])):
        yield word, next(counts)


if __name__ == "__main__":
    run_reducer(reducer)
