"""LongSumReducer."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.builtin.grouping import fold_groups, heads_of
from streamkit.builtin.registry import Reducer
from streamkit.formats.writables import LONG, Pairs
from streamkit.job.conf import Conf
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.numbers import format_longs, parse_longs
from streamkit.shuffle.strings import Ints, Spans, Strings, column_values, kernels, stack


def reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: fold_groups(records, _sum, _sum), presummed)


def _sum(pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("LongSumReducer", value=LONG)
    heads = heads_of(groups)
    return Pairs(pairs.keys.pick(heads), format_longs(np.add.reduceat(parse_longs(pairs.values), heads)), pairs.types)


def presummed(batches: Iterator[Batch], are_summed: Callable[[Spans], bool] = lambda _: True) -> Iterator[Batch]:
    """Add up the values of equal keys by hashing, which costs less than sorting them would.

    `are_summed` says whether that is right for all of some keys. Other batches pass as they are.
    """
    keys: list[Spans] = []
    values: list[Ints] = []
    for batch in batches:
        rows, codes = _distinct(batch.lines)
        different = batch.take(rows)
        if not are_summed(different.keys):
            yield batch
            continue
        keys.append(different.keys)
        values.append(parse_longs(different.values) * np.bincount(codes))
        if sum(len(each.data) for each in keys) > 3 * len(batch.lines.data):
            yield _totals(keys, values)
            keys, values = [], []
    if keys:
        yield _totals(keys, values)


def _totals(keys: list[Spans], values: list[Ints]) -> Batch:
    stacked = stack(keys)
    rows, codes = _distinct(stacked)
    totals = np.zeros(len(rows), np.int64)
    np.add.at(totals, codes, np.concatenate(values))
    return Batch.of(stacked.spans.pick(rows), format_longs(totals))


def _distinct(strings: Strings) -> tuple[Ints, Ints]:
    """A row for each different string, and for each row which of those it is."""
    encoded = kernels.call_function("dictionary_encode", [strings.to_arrow()])
    codes = column_values(encoded.indices, np.int32)
    rows = np.empty(len(encoded.dictionary), np.int32)
    rows[codes] = np.arange(strings.size, dtype=np.int32)
    return rows, codes
