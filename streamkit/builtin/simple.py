"""IdentityMapper, InverseMapper, TokenCountMapper and IdentityReducer."""

import numpy as np

from streamkit.builtin.registry import Mapper, Reducer
from streamkit.formats.writables import LONG, TEXT, Pairs, Types
from streamkit.job.conf import Conf
from streamkit.shuffle.java_text import as_java_strings
from streamkit.shuffle.strings import Spans, join


def identity_mapper(conf: Conf) -> Mapper:
    return lambda pairs: pairs


def inverse_mapper(conf: Conf) -> Mapper:
    return lambda pairs: Pairs(pairs.values, pairs.keys, Types(pairs.types.value, pairs.types.key))


def token_count_mapper(conf: Conf) -> Mapper:
    def tokens(pairs: Pairs) -> Pairs:
        pairs.require("TokenCountMapper", value=TEXT)
        data = as_java_strings(join(pairs.values, b"\n")).data
        ends = np.flatnonzero((data == ord(" ")) | ((data - 9 <= 4) & (data != ord("\v"))))
        lengths = np.diff(ends, prepend=-1) - 1
        return each_once(Spans(data, ends - lengths, lengths).pick(np.flatnonzero(lengths)))

    return tokens


def each_once(keys: Spans) -> Pairs:
    return Pairs(keys, Spans.repeated(b"1", keys.size), Types(TEXT, LONG))


def identity_reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: records)
