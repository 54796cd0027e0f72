"""The eight aggregators. Each takes values whose groups are adjacent, and returns rows and their groups."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from streamkit.columns.java_text import java_strings
from streamkit.columns.numbers import format_floats, format_longs, parse_doubles, parse_longs
from streamkit.columns.strings import Ints, Spans, join
from streamkit.columns.writables import fixed_width
from streamkit.engine.builtin.grouping import heads_of
from streamkit.shuffle.sort import sort_keys

Rows = tuple[Spans, Ints]


class Aggregator(NamedTuple):
    combine: Callable[[Spans, Ints], Rows]
    report: Callable[[Spans, Ints], Rows]


def _longs(operation: np.ufunc, values: Spans, groups: Ints) -> Rows:
    heads = heads_of(groups)
    return format_longs(operation.reduceat(parse_longs(values), heads)), groups.take(heads)


def _double_sum(values: Spans, groups: Ints) -> Rows:
    # bincount adds in order, as Java does, where a reduction would add in pairs.
    own = groups.take(heads_of(groups))
    return format_floats(np.bincount(groups, parse_doubles(values)).take(own).astype(np.float64)), own


def _sorted_within(values: Spans, groups: Ints) -> tuple[Spans, Ints, Ints]:
    """The values in Java's order within each group, the rows they came from, and the rows at which a new one starts."""
    strings = java_strings(values).pack()
    # UTF-16 puts the characters from U+E000 to U+FFFF after those that take four bytes here.
    in_utf_16_order = np.where(strings.data - 0xEE <= 1, strings.data + 8, strings.data)
    order, is_new = sort_keys(
        join(fixed_width(groups.astype(np.int32)).spans, strings.spans._replace(data=in_utf_16_order)).spans
    )
    return strings.spans.pick(order), order, np.flatnonzero(is_new)


def _extreme_string(greatest: bool, values: Spans, groups: Ints) -> Rows:
    heads = heads_of(groups)
    rows = np.append(heads[1:], len(groups)) - 1 if greatest else heads
    return _sorted_within(values, groups)[0].pick(rows), groups.take(heads)


def _distinct(values: Spans, groups: Ints) -> Rows:
    in_order, _, firsts = _sorted_within(values, groups)
    return in_order.pick(firsts), groups.take(firsts)


def _count_distinct(most: int, values: Spans, groups: Ints) -> Rows:
    own, counts = np.unique(_distinct(values, groups)[1], return_counts=True)
    return format_longs(np.minimum(counts, most + 1) if 0 < most < 2**62 else counts), own


def _item_counts(values: Spans, groups: Ints) -> tuple[Spans, Ints, Ints]:
    """Each group's distinct items, their counts and their groups. A value is `item` or `item<TAB>count`."""
    packed = values.pack()
    tabs = np.append(-1, np.flatnonzero(packed.data == ord("\t")))
    starts, ends = packed.offsets[:-1], packed.offsets[1:]
    last_tabs = tabs.take(tabs.searchsorted(ends) - 1)
    counted = np.flatnonzero(last_tabs >= starts)
    counts, lengths = np.ones(values.size, np.int64), packed.lengths
    counts[counted] = parse_longs(Spans(packed.data, last_tabs + 1, ends - last_tabs - 1).pick(counted))
    lengths[counted] = (last_tabs - starts).take(counted)
    in_order, order, firsts = _sorted_within(Spans(packed.data, starts, lengths), groups)
    return in_order.pick(firsts), np.add.reduceat(counts.take(order), firsts), groups.take(firsts)


def _combine_histogram(values: Spans, groups: Ints) -> Rows:
    items, counts, own = _item_counts(values, groups)
    return join(items, b"\t", format_longs(counts)).spans, own


def _report_histogram(values: Spans, groups: Ints) -> Rows:
    """The number of items, and the least, median, greatest, mean and standard deviation of their counts."""
    _, counts, own = _item_counts(values, groups)
    counts, heads = counts.take(np.lexsort((counts, own))), heads_of(own)
    sizes = np.diff(heads, append=len(own))
    means = np.add.reduceat(counts, heads) / sizes
    squares = np.bincount(own, (counts - np.repeat(means, sizes)) ** 2).take(own.take(heads))
    whole = (sizes, *(counts.take(heads + place) for place in (0, sizes // 2, sizes - 1)))
    first, *rest = [format_longs(each) for each in whole] + [
        format_floats(means),
        format_floats(np.sqrt(squares / sizes)),
    ]
    return join(first, *(part for column in rest for part in (b"\t", column))).spans, own.take(heads)


def aggregators(most_distinct: int) -> dict[str, Aggregator]:
    same_for_both: dict[str, Callable[[Spans, Ints], Rows]] = {
        "LongValueSum": partial(_longs, np.add),
        "LongValueMax": partial(_longs, np.maximum),
        "LongValueMin": partial(_longs, np.minimum),
        "DoubleValueSum": _double_sum,
        "StringValueMax": partial(_extreme_string, True),
        "StringValueMin": partial(_extreme_string, False),
    }
    return {name: Aggregator(fold, fold) for name, fold in same_for_both.items()} | {
        "UniqValueCount": Aggregator(_distinct, partial(_count_distinct, most_distinct)),
        "ValueHistogram": Aggregator(_combine_histogram, _report_histogram),
    }
