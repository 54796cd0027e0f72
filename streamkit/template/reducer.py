#!/usr/bin/env python3
"""Turn each key and all its values into results. Keys come in order, and values in no order.

job.toml also runs this script as the combiner, which is right because a sum of sums is still the sum.
"""

from streamkit.task import run_reducer


def reducer(groups):
    for word, counts in groups:
        yield word, sum(map(int, counts))


if __name__ == "__main__":
    run_reducer(reducer)
