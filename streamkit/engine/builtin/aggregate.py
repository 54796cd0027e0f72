"""The reducers that fold each key's values into a result: LongSumReducer, and `-reducer aggregate` with its combiner.

For `aggregate`, a key has the form `Type:id`, in which the type names one of eight aggregators.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from streamkit.columns.java_text import java_strings
from streamkit.columns.numbers import format_floats, format_longs, parse_doubles, parse_longs
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Ints, Spans, join, stack
from streamkit.columns.writables import LONG, TEXT, TEXTS, fixed_width
from streamkit.engine.builtin.registry import Reducer
from streamkit.errors import DataError, did_you_mean
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.sort import sort_keys

# A fold reduces groups of records that have equal keys. It is also given each record's group number, from 0.
Fold = Callable[[Pairs, Ints], Pairs]
# An aggregator takes values with the group number of each, and returns results with the group number of each.
Results = tuple[Spans, Ints]


class Aggregator(NamedTuple):
    combine: Callable[[Spans, Ints], Results]  # gives values that can be aggregated again
    report: Callable[[Spans, Ints], Results]  # gives the job's output


def long_sum_reducer(conf: Conf) -> Reducer:
    def add_up(pairs: Pairs, groups: Ints) -> Pairs:
        pairs.require("LongSumReducer", value=LONG)
        sums, _ = _longs(np.add, pairs.values, groups)
        return Pairs(pairs.keys.pick(_first_rows(groups)), sums, pairs.types)

    return lambda records: _fold_groups(records, add_up, add_up)


def combiner(conf: Conf) -> Reducer:
    combine = partial(_aggregate, _aggregators(conf.most_unique_values), is_final=False)
    return lambda records: _fold_groups(records, combine, combine)


def reducer(conf: Conf) -> Reducer:
    fold = partial(_aggregate, _aggregators(conf.most_unique_values))
    return lambda records: _fold_groups(records, partial(fold, is_final=False), partial(fold, is_final=True))


def _fold_groups(records: Iterator[Pairs], combine: Fold, finish: Fold) -> Iterator[Pairs]:
    """Apply `finish` to every group.

    A batch's last group may go on in the next batch. So it is shrunk with `combine`, and put before that batch.
    """
    held = None
    for pairs in records:
        if held:
            pairs = Pairs(stack([held.keys, pairs.keys]).spans, stack([held.values, pairs.values]).spans, pairs.types)
        groups = _group_numbers(pairs.keys)
        last = int(groups.searchsorted(groups[-1]))
        if last:
            yield finish(pairs.pick(slice(last)), groups[:last])
        held = combine(pairs.pick(slice(last, None)), np.zeros(len(groups) - last, np.intp))
    if held:
        yield finish(held, np.zeros(held.keys.size, np.intp))


def _group_numbers(keys: Spans) -> Ints:
    groups = np.zeros(keys.size, np.intp)
    np.cumsum(keys.pack().against_previous("not_equal"), out=groups[1:])
    return groups


def _first_rows(groups: Ints) -> Ints:
    """Return the first row of each group. A group's rows must be adjacent."""
    return np.flatnonzero(np.diff(groups, prepend=-1))


def _aggregate(known: dict[str, Aggregator], pairs: Pairs, groups: Ints, is_final: bool) -> Pairs:
    """Fold each group with the aggregator that its key names. Final results lose the `Type:` of their keys."""
    pairs.require("aggregate", TEXT, TEXT)
    keys = pairs.keys.pick(_first_rows(groups))
    names = {name.lower().encode(): name for name in known}
    types = np.array([_type_of(key, names) for key in keys.pack().to_arrow().to_pylist()], object)
    prefixes = np.fromiter(map(len, types), np.int32) + 1
    results = []
    for name in dict.fromkeys(types):
        rows = np.flatnonzero((types == name).take(groups))
        fold = known[name].report if is_final else known[name].combine
        try:
            results.append(fold(pairs.values.pick(rows), groups.take(rows)))
        except DataError as error:
            raise DataError(f"{name} cannot aggregate what the mapper printed. {error}") from None
    owners = np.concatenate([owners for _, owners in results])
    order = owners.argsort(kind="stable")
    if is_final:
        keys = java_strings(Spans(keys.data, keys.starts + prefixes, keys.lengths - prefixes))
    return Pairs(keys.pick(owners.take(order)), stack([values for values, _ in results]).spans.pick(order), TEXTS)


def _type_of(key: bytes, names: dict[bytes, str]) -> str:
    """Return the name of a key's aggregator. Hadoop ignores its case, so `names` is keyed in lower case."""
    given, colon, _ = key.partition(b":")
    if colon and (name := names.get(given.lower())):
        return name
    advice = (
        did_you_mean(given.decode(errors="replace"), names.values()) or f" The types are {', '.join(names.values())}."
    )
    shown = key.decode(errors="replace")[:100]
    raise DataError(f"`aggregate` needs keys like LongValueSum:id, but the mapper printed {shown!r}.{advice}")


def _longs(operation: np.ufunc, values: Spans, groups: Ints) -> Results:
    firsts = _first_rows(groups)
    return format_longs(operation.reduceat(parse_longs(values), firsts)), groups.take(firsts)


def _double_sum(values: Spans, groups: Ints) -> Results:
    # bincount adds in order, as Java does. A reduction would add in pairs, and round differently.
    owners = groups.take(_first_rows(groups))
    return format_floats(np.bincount(groups, parse_doubles(values)).take(owners).astype(np.float64)), owners


def _sorted_within(values: Spans, groups: Ints) -> tuple[Spans, Ints, Ints]:
    """Sort each group's values as Java Strings. Return them, their former rows and each distinct value's first row."""
    strings = java_strings(values).pack()
    # UTF-16 puts the characters from U+E000 to U+FFFF after those that take four bytes in UTF-8.
    in_utf_16_order = np.where(strings.data - 0xEE <= 1, strings.data + 8, strings.data)
    order, is_new = sort_keys(
        join(fixed_width(groups.astype(np.int32)).spans, strings.spans._replace(data=in_utf_16_order)).spans
    )
    return strings.spans.pick(order), order, np.flatnonzero(is_new)


def _extreme_string(greatest: bool, values: Spans, groups: Ints) -> Results:
    firsts = _first_rows(groups)
    rows = np.append(firsts[1:], len(groups)) - 1 if greatest else firsts
    return _sorted_within(values, groups)[0].pick(rows), groups.take(firsts)


def _distinct(values: Spans, groups: Ints) -> Results:
    in_order, _, firsts = _sorted_within(values, groups)
    return in_order.pick(firsts), groups.take(firsts)


def _count_distinct(most: int, values: Spans, groups: Ints) -> Results:
    owners, counts = np.unique(_distinct(values, groups)[1], return_counts=True)
    return format_longs(np.minimum(counts, most + 1) if 0 < most < 2**62 else counts), owners


def _item_counts(values: Spans, groups: Ints) -> tuple[Spans, Ints, Ints]:
    """Return each group's distinct items, their counts and their groups. A value is `item` or `item<TAB>count`."""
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


def _combine_histogram(values: Spans, groups: Ints) -> Results:
    items, counts, owners = _item_counts(values, groups)
    return join(items, b"\t", format_longs(counts)).spans, owners


def _report_histogram(values: Spans, groups: Ints) -> Results:
    """Report the number of items, and the minimum, median, maximum, mean and standard deviation of their counts."""
    _, counts, owners = _item_counts(values, groups)
    counts, firsts = counts.take(np.lexsort((counts, owners))), _first_rows(owners)
    sizes = np.diff(firsts, append=len(owners))
    means = np.add.reduceat(counts, firsts) / sizes
    squares = np.bincount(owners, (counts - np.repeat(means, sizes)) ** 2).take(owners.take(firsts))
    whole = (sizes, *(counts.take(firsts + place) for place in (0, sizes // 2, sizes - 1)))
    columns = [*map(format_longs, whole), format_floats(means), format_floats(np.sqrt(squares / sizes))]
    first, *rest = columns
    return join(first, *(part for column in rest for part in (b"\t", column))).spans, owners.take(firsts)


def _aggregators(most_distinct: int) -> dict[str, Aggregator]:
    same_for_both: dict[str, Callable[[Spans, Ints], Results]] = {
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
