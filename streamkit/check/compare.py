"""Comparing results as multisets of lines, in which floating-point numbers may differ by rounding."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from math import isclose

_NUMBER = re.compile(rb"(-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3}\b)?)")
_AWK_DIGITS = 6


def difference(one: list[bytes], other: list[bytes], read: bytes = b"") -> tuple[list[bytes], list[bytes]]:
    """Return the lines of each side that the other lacks. Two numbers that are both in `read` must match exactly."""
    in_one, in_other = Counter(one), Counter(other)
    if in_one == in_other:
        return [], []
    verbatim = set(_NUMBER.findall(read))
    unmatched: defaultdict[tuple[bytes, ...], list[bytes]] = defaultdict(list)
    for line in sorted((in_other - in_one).elements(), key=_numbers):
        unmatched[_without_numbers(line)].append(line)
    only_in_one = []
    for line in sorted((in_one - in_other).elements(), key=_numbers):
        candidates = unmatched[_without_numbers(line)]
        # Both sides are in numeric order, so a match is near the front.
        match = next((candidate for candidate in candidates[:20] if _are_close(line, candidate, verbatim)), None)
        if match is None:
            only_in_one.append(line)
        else:
            candidates.remove(match)
    return only_in_one, [line for lines in unmatched.values() for line in lines]


def _without_numbers(line: bytes) -> tuple[bytes, ...]:
    return tuple(_NUMBER.split(line)[::2])


def _numbers(line: bytes) -> list[float]:
    return list(map(float, _NUMBER.findall(line)))


def _are_close(one: bytes, other: bytes, verbatim: set[bytes]) -> bool:
    pairs = zip(_NUMBER.findall(one), _NUMBER.findall(other), strict=True)
    return all(a == b or (not {a, b} <= verbatim and _differ_by_rounding(a, b)) for a, b in pairs)


def _differ_by_rounding(one: bytes, other: bytes) -> bool:
    if (one + other).replace(b"-", b"").isdigit():
        return False
    a, b = Decimal(one.decode()), Decimal(other.decode())
    places = max(-int(number.as_tuple().exponent) for number in (a, b))
    digits = max(len(number.as_tuple().digits) for number in (a, b))
    # A sum that lies near a half may be rounded either way in its last printed place.
    last_place = 1.001 * 10.0**-places if places >= 2 else 0
    return isclose(a, b, rel_tol=2e-5 if digits == _AWK_DIGITS else 1e-11, abs_tol=max(last_place, 1e-9))
