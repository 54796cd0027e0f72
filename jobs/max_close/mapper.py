#!/usr/bin/env python3
"""Print `symbol<TAB>close` for rows of exchange, symbol, date, open, high, low, close, volume and adjusted close."""

import csv
import re
import sys


def mapper(lines):
    read = unreadable = 0
    for line in lines:
        symbol, close = parse_row(line)
        if symbol:
            read += 1
            sys.stdout.buffer.write(f"{symbol}\t{close}\n".encode("utf-8", "surrogateescape"))
        elif line.strip(' \t\n,;"'):
            unreadable += 1
    print(f"reporter:counter:rows,read,{read}", file=sys.stderr)
    print(f"reporter:counter:rows,unreadable,{unreadable}", file=sys.stderr)


# The rest of this file is not MapReduce. It reads a row in the forms in which people and spreadsheets save it.
# A split can start anywhere in a file, so each row is read without help from the header or from other rows.

COLUMN_COUNT = 9
SYMBOL, DATE, OPEN, CLOSE = 1, 2, 3, 6
# These match 1234.5, 1,234.5 and .5, or the same with the marks swapped. They capture the whole part and the fraction.
DECIMAL_POINT = re.compile(r"\+?(\d+|\d{1,3}(?:,\d{3})+(?=\.)|(?=\.\d))(?:\.(\d*))?", re.ASCII)
DECIMAL_COMMA = re.compile(r"\+?(\d+|\d{1,3}(?:\.\d{3})+(?=,)|(?=,\d))(?:,(\d*))?", re.ASCII)
MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
BLANK_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[ '\xa0\u202f](?=\d{3}\b)")
CLOSE_HEADING = re.compile(r"(stock.)?(price.)?close(.price)?", re.IGNORECASE)
TOTALS_LABEL = re.compile(r"\b(sub)?(totals?|sum)\b", re.IGNORECASE)


def parse_row(line):
    """Return the symbol and the close, or two Nones for a header, a row of totals or any other line."""
    for separator in "\t;,":
        if separator not in line or "\0" in line:
            continue
        fields = split_row(line, separator)
        close = parse_price(fields[CLOSE], separator) if len(fields) == COLUMN_COUNT else None
        if close and not fields[DATE] and TOTALS_LABEL.search(line):
            break
        if close and fields[SYMBOL] and "\t" not in fields[SYMBOL]:
            return fields[SYMBOL], close
        check_header(fields)
    return None, None


def split_row(line, separator):
    """Return the fields, without the empty columns that a spreadsheet adds on either side."""
    fields = [field.strip(" \t\xa0") for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while len(fields) > COLUMN_COUNT and not fields[0] and not is_number(fields[OPEN]):
        del fields[0]
    while len(fields) > COLUMN_COUNT and not fields[-1]:
        del fields[-1]
    return fields


def is_number(text):
    return DECIMAL_POINT.fullmatch(text) or DECIMAL_COMMA.fullmatch(text)


def parse_price(text, separator):
    """Return a price such as 1.234,5 in the form 1234.50, or None. Files with semicolons usually use decimal commas."""
    text = BLANK_BETWEEN_THOUSANDS.sub("", text)
    usual, other = (DECIMAL_COMMA, DECIMAL_POINT) if separator == ";" else (DECIMAL_POINT, DECIMAL_COMMA)
    match = usual.fullmatch(text)
    if not match and not MAY_BE_THOUSANDS.fullmatch(text):
        match = other.fullmatch(text)
    if not match:
        return None
    whole = re.sub(r"[.,]", "", match[1]).lstrip("0") or "0"
    fraction = (match[2] or "").rstrip("0").ljust(2, "0")
    return f"{whole}.{fraction}"


def check_header(fields):
    """Stop at a header that has the close in another column, because every row would be misread."""
    columns = [column for column, field in enumerate(fields) if CLOSE_HEADING.fullmatch(field)]
    if len(fields) > CLOSE and all(fields[: CLOSE + 1]) and columns and CLOSE not in columns:
        sys.exit(f"The close must be column {CLOSE + 1}, but the header has it in column {columns[0] + 1}.")


csv.field_size_limit(2**31 - 1)  # A very long line should be counted as unreadable, and not fail the job.
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    mapper(stdin)
