#!/usr/bin/env python3
"""Print `symbol<TAB>close` for rows of exchange, symbol, date, open, high, low, close, volume, adjusted close.

Each row is judged alone, since a split can start anywhere in a file. A header is a row without prices.
"""

import csv
import re
import sys

COLUMNS, SYMBOL, DATE, OPEN, CLOSE = 9, 1, 2, 3, 6
# Digits, perhaps grouped in thousands, and a fraction.
WITH_POINT = re.compile(r"\+?(\d+|\d{1,3}(?:,\d{3})+(?=\.)|(?=\.\d))(?:\.(\d*))?", re.ASCII)
WITH_COMMA = re.compile(r"\+?(\d+|\d{1,3}(?:\.\d{3})+(?=,)|(?=,\d))(?:,(\d*))?", re.ASCII)
IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
BLANK_IN_THOUSANDS = re.compile(r"(?<=\d)[ '\xa0\u202f](?=\d{3}\b)")
CLOSE_HEADING = re.compile(r"(stock.)?(price.)?close(.price)?", re.IGNORECASE)
TOTALS = re.compile(r"\b(sub)?(totals?|sum)\b", re.IGNORECASE)
ANY_BYTES = {"errors": "surrogateescape"}


def fields_of(line, separator):
    fields = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else line.split(separator)
    )
    fields = [field.strip(" \t\n\xa0") for field in fields]
    # Spreadsheets add empty columns on either side.
    while len(fields) > COLUMNS and not fields[0] and not is_price(fields[OPEN]):
        del fields[0]
    while len(fields) > COLUMNS and not fields[-1]:
        del fields[-1]
    return fields


def is_price(text):
    return WITH_POINT.fullmatch(text) or WITH_COMMA.fullmatch(text)


def closing_price(fields, separator):
    """The close with a point and at least two decimals, or None."""
    close = BLANK_IN_THOUSANDS.sub("", fields[CLOSE])
    usual, other = (WITH_COMMA, WITH_POINT) if separator == ";" else (WITH_POINT, WITH_COMMA)
    match = usual.fullmatch(close)
    if not match and not IN_THOUSANDS.fullmatch(close):  # the other mark will do, unless it could group thousands
        match = other.fullmatch(close)
    if not match:
        return None
    whole = re.sub(r"[.,]", "", match[1]).lstrip("0") or "0"
    return whole + "." + (match[2] or "").rstrip("0").ljust(2, "0")


def read_row(line):
    for separator in "\t;,":
        if separator in line:
            fields = fields_of(line, separator)
            close = len(fields) == COLUMNS and closing_price(fields, separator)
            if close and not fields[DATE] and TOTALS.search(line):
                return None
            if close and fields[SYMBOL] and "\t" not in fields[SYMBOL]:
                return fields[SYMBOL], close
            refuse_other_columns(fields)
    return None


def refuse_other_columns(fields):
    """A header that has the close elsewhere means that every row would be misread."""
    headings = [place for place, field in enumerate(fields) if CLOSE_HEADING.fullmatch(field)]
    if len(fields) > CLOSE and all(fields[: CLOSE + 1]) and headings and CLOSE not in headings:
        sys.exit(f"The close must be column {CLOSE + 1}, but the header has it in column {headings[0] + 1}.")


def main():
    csv.field_size_limit(2**31 - 1)
    read = unreadable = 0
    with open(0, encoding="utf-8-sig", **ANY_BYTES) as stdin, open(1, "w", encoding="utf-8", **ANY_BYTES) as stdout:
        for line in stdin:
            row = "\0" not in line and read_row(line)
            if row:
                read += 1
                stdout.write("\t".join(row) + "\n")
            elif line.strip(' \t\n,;"'):
                unreadable += 1
    print(f"reporter:counter:rows,read,{read}", file=sys.stderr)
    print(f"reporter:counter:rows,unreadable,{unreadable}", file=sys.stderr)


if __name__ == "__main__":
    main()
