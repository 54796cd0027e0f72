"""LongSumReducer."""

import numpy as np

from streamkit.builtin.grouping import fold_groups, heads_of
from streamkit.builtin.presum import presummed
from streamkit.builtin.registry import Reducer
from streamkit.formats.writables import LONG, Pairs
from streamkit.job.conf import Conf
from streamkit.shuffle.numbers import format_longs, parse_longs
from streamkit.shuffle.strings import Ints


def reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: fold_groups(records, _sum, _sum), presummed)


def _sum(pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("LongSumReducer", value=LONG)
    heads = heads_of(groups)
    return Pairs(pairs.keys.pick(heads), format_longs(np.add.reduceat(parse_longs(pairs.values), heads)), pairs.types)
