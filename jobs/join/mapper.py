#!/usr/bin/env python3
"""Print `key<TAB>table<TAB>other columns`. The right table is 0 and the left is 1, so right rows are sorted first."""

import json
import os
from fnmatch import fnmatch

from tables import read_rows

from streamkit.task import count, input_file, run_mapper


def mapper(lines):
    is_right = fnmatch(os.path.basename(input_file()), os.environ["RIGHT"])
    key_columns = [int(column) - 1 for column in os.environ["COLUMNS"].split(",")]
    for key, other_fields in read_rows(lines, key_columns):
        count("rows", "right" if is_right else "left")
        # JSON packs the key's columns into one field.
        yield json.dumps(key, ensure_ascii=False), 0 if is_right else 1, other_fields


if __name__ == "__main__":
    run_mapper(mapper)
