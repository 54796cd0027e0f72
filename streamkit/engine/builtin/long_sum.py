"""LongSumReducer."""

import numpy as np

from streamkit.columns.numbers import format_longs, parse_longs
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Ints
from streamkit.columns.writables import LONG
from streamkit.engine.builtin.grouping import fold_groups, heads_of
from streamkit.engine.builtin.presum import presummed
from streamkit.engine.builtin.registry import Reducer
from streamkit.hadoop.conf import Conf


def reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: fold_groups(records, _sum, _sum), presummed)


def _sum(pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("LongSumReducer", value=LONG)
    heads = heads_of(groups)
    return Pairs(pairs.keys.pick(heads), format_longs(np.add.reduceat(parse_longs(pairs.values), heads)), pairs.types)
