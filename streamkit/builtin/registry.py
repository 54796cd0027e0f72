"""The built-in tasks by class name. A module is imported only when a job names it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from streamkit.formats.writables import Pairs
from streamkit.job import classes
from streamkit.job.classes import LIB
from streamkit.job.conf import Conf
from streamkit.shuffle.batch import Batch

Mapper = Callable[[Pairs], Pairs]


class IsolatedMapper(NamedTuple):
    """A mapper with a part that must run in a helper process."""

    remote: Callable[[Any], Any]
    map: Callable[[Callable[[Any], Any], Pairs], Pairs]  # given a way to call `remote`


class Reducer(NamedTuple):
    """Also serves as a combiner."""

    reduce: Callable[[Iterator[Pairs]], Iterator[Pairs]]  # given the records in order
    # For a combiner: fewer records that combine to the same, in any order. It may hold that many bytes.
    condense: Callable[[Iterator[Batch], int], Iterator[Batch]] = lambda batches, room: batches


MAPPERS = {
    classes.IDENTITY_MAPPER: "simple.identity_mapper",
    LIB + "InverseMapper": "simple.inverse_mapper",
    LIB + "TokenCountMapper": "simple.token_count_mapper",
    LIB + "RegexMapper": "regex.mapper",
    LIB + "FieldSelectionMapReduce": "field_selection.mapper",
}
REDUCERS = {
    classes.IDENTITY_REDUCER: "simple.identity_reducer",
    LIB + "LongSumReducer": "long_sum.reducer",
    LIB + "FieldSelectionMapReduce": "field_selection.reducer",
    classes.AGGREGATE_REDUCER: "aggregate.reducer",
    classes.AGGREGATE_COMBINER: "aggregate.combiner",
}


def built_in_mapper(name: str, conf: Conf) -> Mapper | IsolatedMapper:
    mapper: Mapper | IsolatedMapper = classes.load("builtin", classes.look_up(MAPPERS, name, "the mapper"))(conf)
    return mapper


def built_in_reducer(name: str, role: str, conf: Conf) -> Reducer:
    reducer: Reducer = classes.load("builtin", classes.look_up(REDUCERS, name, f"the {role}"))(conf)
    return reducer
