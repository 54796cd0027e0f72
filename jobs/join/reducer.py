#!/usr/bin/env python3
"""Print the key, the left row and the right row, for each pair of rows that share a key."""

import json

from streamkit.task import count, run_reducer


def reducer(groups):
    for key, values in groups:
        right_rows = []  # The right table's rows arrive first, so only they are held in memory.
        for value in values:
            table, *row = value.split("\t")
            if table == "0":
                right_rows.append(row)
            elif not right_rows:
                count("rows", "left without a match")
            else:
                for right_row in right_rows:
                    yield (*json.loads(key), *row, *right_row)


if __name__ == "__main__":
    run_reducer(reducer)
