"""Bring the rows of two tables together by their key."""

import json
import os
from fnmatch import fnmatch

from tables import read_rows

from streamkit.task import count, input_file


def mapper(lines):
    """Yield `key<TAB>table<TAB>other columns`. The right table is 0 and the left is 1, so right rows come first."""
    is_right = fnmatch(os.path.basename(input_file()), os.environ["RIGHT"])
    key_columns = [int(column) - 1 for column in os.environ["COLUMNS"].split(",")]
    for key, other_fields in read_rows(lines, key_columns):
        count("rows", "right" if is_right else "left")
        # JSON packs the key's columns into one field.
        yield json.dumps(key, ensure_ascii=False), 0 if is_right else 1, other_fields


def reducer(groups):
    """Yield the key, the left row and the right row, for each pair of rows that share a key."""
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
