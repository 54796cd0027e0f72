"""LongSumReducer."""

import numpy as np

from streamkit.builtin.grouping import fold_groups, heads_of
from streamkit.builtin.registry import Reducer
from streamkit.formats.writables import LONG, Pairs
from streamkit.job.conf import Conf
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.numbers import format_longs, parse_longs
from streamkit.shuffle.strings import Ints, column_values


def reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: fold_groups(records, _sum, _sum), lambda batch: times_repeated(*distinct(batch)))


def _sum(pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("LongSumReducer", value=LONG)
    heads = heads_of(groups)
    return Pairs(pairs.keys.pick(heads), format_longs(np.add.reduceat(parse_longs(pairs.values), heads)), pairs.types)


def distinct(batch: Batch) -> tuple[Batch, Ints]:
    """Each different record, and how often it occurs. Hashing them is cheaper than sorting them."""
    codes = column_values(batch.lines.to_arrow().dictionary_encode().indices, np.int32)
    counts = np.bincount(codes)
    rows = np.empty(len(counts), np.int32)
    rows[codes] = np.arange(batch.size, dtype=np.int32)
    return batch.take(rows), counts


def times_repeated(batch: Batch, counts: Ints) -> Batch:
    return Batch.of(batch.keys, format_longs(parse_longs(batch.values) * counts))
