"""Read the rows of a table in the forms in which people and spreadsheets save them."""

import csv
import re

from streamkit.task import count

TOTALS_LABEL = re.compile(r"\b(sub)?(totals?|sum):?$", re.IGNORECASE)


def read_rows(lines, key_columns):
    """Yield each row's key fields and its other fields. Rows that cannot be joined are counted."""
    for line in lines:
        fields = split_row(line)
        filled = [field for field in fields if field]
        if not filled:
            continue
        if len(fields) <= max(key_columns):
            count("rows", "too short")
            continue
        key = [fields[column] for column in key_columns]
        if "" in key and TOTALS_LABEL.search(filled[0]):
            count("rows", "totals")  # The totals of the two tables would otherwise match on their empty keys.
        else:
            yield key, tuple(field for column, field in enumerate(fields) if column not in key_columns)


def split_row(line):
    """Split at tabs if there are any, or else at whichever of commas and semicolons gives more columns."""
    separators = "\t" if "\t" in line else ",;"
    candidates = [next(csv.reader([line], delimiter=separator)) for separator in separators]
    return [field.strip() for field in max(candidates, key=len)]
