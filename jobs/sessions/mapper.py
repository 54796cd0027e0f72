#!/usr/bin/env python3
"""Print `user<TAB>time` for each click. job.toml partitions by the user, and sorts by the user and then the time."""

from clicks import read_clicks

from streamkit.task import run_mapper


def mapper(lines):
    for click in read_clicks(lines):
        yield click.user, click.time


if __name__ == "__main__":
    run_mapper(mapper)
