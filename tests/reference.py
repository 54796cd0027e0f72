"""Runs a Streaming job whose scripts are `cat`, one record at a time and in memory. It shares no engine code."""

import re
from fractions import Fraction
from functools import cmp_to_key


def split_lines(data, split_size):
    """Return each map's lines, by map number."""
    lines = [(m.start(), m[1]) for m in re.finditer(rb"(?!\Z)([^\r\n]*)(?:\r\n|\r|\n|\Z)", data)]
    starts = [0]
    while (len(data) - starts[-1]) / split_size > 1.1:
        starts.append(starts[-1] + split_size)
    splits = sorted(zip(starts, [*starts[1:], len(data)], strict=True), key=lambda split: split[0] - split[1])
    return [[line for at, line in lines if start < at <= end or at == start == 0] for start, end in splits]


def split_key(line, separator, key_fields):
    fields = line.split(separator)
    return separator.join(fields[:key_fields]), separator.join(fields[key_fields:])


def select(key, separator, spec):
    """Return the part of a key that a spec names, or None. The separator is one byte."""
    fields = key.split(separator)

    def offset(field):
        return sum(len(text) + 1 for text in fields[: field - 1])

    start = offset(spec.first_field) + spec.first_char - 1
    if spec.first_field > len(fields) or start >= len(key):
        return None
    if not 0 < spec.last_field <= len(fields):
        return key[start:]
    return key[start : offset(spec.last_field) + (spec.last_char or len(fields[spec.last_field - 1]))]


def leading_number(text):
    sign, whole, fraction = re.match(rb"(-?)(\d*)(?:\.(\d*))?", text).groups(b"")
    return Fraction(int(sign + b"0" + whole + fraction), 10 ** len(fraction))


def compare(one, other, separator, specs):
    for spec in specs:
        a, b = (select(key, separator, spec) for key in (one, other))
        a, b = (() if part is None else (leading_number(part) if spec.numeric else part,) for part in (a, b))
        if a != b:
            return 1 if (a > b) != spec.reverse else -1
    return 0 if specs else (one > other) - (one < other)


def java_hash(data, start):
    for byte in data:
        start = (31 * start + (byte - 256 if byte > 127 else byte)) % 2**32
    return start


def partition_of(key, separator, specs, reducers):
    if not specs:
        return java_hash(key, 1) % 2**31 % reducers
    key = key.decode(errors="replace").encode()
    return java_hash(b"".join(select(key, separator, spec) or b"" for spec in specs), 0) % 2**31 % reducers


def run(data, split_size, separator, key_fields, reducers, sort_specs, partition_specs):
    """Return each reducer's records."""
    records = [split_key(line, separator, key_fields) for lines in split_lines(data, split_size) for line in lines]
    records.reverse()
    records.sort(key=cmp_to_key(lambda a, b: compare(a[0], b[0], separator, sort_specs)))
    parts = [[] for _ in range(reducers)]
    for key, value in records:
        parts[partition_of(key, separator, partition_specs, reducers)].append((key, value))
    return parts
