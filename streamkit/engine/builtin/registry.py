"""The built-in mappers and reducers by class name. A module is imported only when a job names it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from streamkit.columns.java_text import as_java_strings
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Bytes, Spans, join
from streamkit.columns.writables import LONG, TEXT, Types
from streamkit.hadoop import classes
from streamkit.hadoop.classes import LIB
from streamkit.hadoop.conf import Conf

Mapper = Callable[[Pairs], Pairs]
Reducer = Callable[[Iterator[Pairs]], Iterator[Pairs]]  # It takes sorted records, and may also serve as a combiner.


class PipedMapper(NamedTuple):
    """A built-in mapper that does its work in a script."""

    argv: list[str]
    stdin: Callable[[Pairs], Bytes]
    records: Callable[[Spans], Pairs]  # is given the lines that the script prints


MAPPERS = {
    classes.IDENTITY_MAPPER: "registry.identity_mapper",
    LIB + "InverseMapper": "registry.inverse_mapper",
    LIB + "TokenCountMapper": "registry.token_count_mapper",
    LIB + "RegexMapper": "regex.mapper",
    LIB + "FieldSelectionMapReduce": "field_selection.mapper",
}
REDUCERS = {
    classes.IDENTITY_REDUCER: "registry.identity_reducer",
    LIB + "LongSumReducer": "aggregate.long_sum_reducer",
    LIB + "FieldSelectionMapReduce": "field_selection.reducer",
    classes.AGGREGATE_REDUCER: "aggregate.reducer",
    classes.AGGREGATE_COMBINER: "aggregate.combiner",
}


def built_in_mapper(name: str, conf: Conf) -> Mapper | PipedMapper:
    mapper: Mapper | PipedMapper = classes.load("engine.builtin", classes.look_up(MAPPERS, name, "the mapper"))(conf)
    return mapper


def built_in_reducer(name: str, role: str, conf: Conf) -> Reducer:
    reducer: Reducer = classes.load("engine.builtin", classes.look_up(REDUCERS, name, f"the {role}"))(conf)
    return reducer


def identity_mapper(conf: Conf) -> Mapper:
    return lambda pairs: pairs


def inverse_mapper(conf: Conf) -> Mapper:
    return lambda pairs: Pairs(pairs.values, pairs.keys, Types(pairs.types.value, pairs.types.key))


def token_count_mapper(conf: Conf) -> Mapper:
    def tokens(pairs: Pairs) -> Pairs:
        pairs.require("TokenCountMapper", value=TEXT)
        data = as_java_strings(join(pairs.values, b"\n")).data
        # StringTokenizer cuts at a space, and at the bytes from 9 to 13 other than the vertical tab.
        ends = np.flatnonzero((data == ord(" ")) | ((data - 9 <= 4) & (data != ord("\v"))))
        lengths = np.diff(ends, prepend=-1) - 1
        return each_once(Spans(data, ends - lengths, lengths).pick(np.flatnonzero(lengths)))

    return tokens


def each_once(keys: Spans) -> Pairs:
    """Return records that give each key a count of 1."""
    return Pairs(keys, Spans.repeated(b"1", keys.size), Types(TEXT, LONG))


def identity_reducer(conf: Conf) -> Reducer:
    return lambda records: records
