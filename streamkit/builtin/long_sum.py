"""LongSumReducer."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.builtin.grouping import fold_groups, heads_of
from streamkit.builtin.registry import Reducer
from streamkit.formats.writables import LONG, Pairs
from streamkit.job.conf import Conf
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.numbers import format_longs, parse_longs
from streamkit.shuffle.runs import PIECE_COST
from streamkit.shuffle.strings import Ints, Spans, Strings, column_values, kernels


def reducer(conf: Conf) -> Reducer:
    return Reducer(lambda records: fold_groups(records, _sum, _sum), presummed)


def _sum(pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("LongSumReducer", value=LONG)
    heads = heads_of(groups)
    return Pairs(pairs.keys.pick(heads), format_longs(np.add.reduceat(parse_longs(pairs.values), heads)), pairs.types)


def presummed(
    batches: Iterator[Batch], room: int, are_summed: Callable[[Spans], bool] = lambda _: True
) -> Iterator[Batch]:
    """One record for each set of equal ones, with their sum. Hashing them costs less than sorting them would.

    About `room` bytes are held at a time. `are_summed` says whether summing is right for all of some keys.
    Other batches pass as they are.
    """
    held: list[tuple[Batch, Ints]] = []
    size = 0
    for batch in batches:
        # A batch's hash table fits in the cache, and leaves a fraction of the records for the large one.
        different, codes = _distinct(batch)
        if not are_summed(different.keys):
            yield batch
            continue
        held.append((different, np.bincount(codes)))
        if (size := size + len(different.lines.data) + PIECE_COST * different.size) > room:
            yield _totals(held)
            held, size = [], 0
    if held:
        yield _totals(held)


def _totals(counted: list[tuple[Batch, Ints]]) -> Batch:
    batches, counts = zip(*counted, strict=True)
    lines = Strings.end_to_end([batch.lines for batch in batches])
    key_lengths = np.concatenate([batch.key_lengths for batch in batches])
    different, codes = _distinct(batches[0]._replace(lines=lines, key_lengths=key_lengths))
    totals = np.bincount(codes, np.concatenate(counts)).astype(np.int64)
    return Batch.of(different.keys, format_longs(parse_longs(different.values) * totals))


def _distinct(batch: Batch) -> tuple[Batch, Ints]:
    """The different records, and for each row which of those it is."""
    encoded = kernels.call_function("dictionary_encode", [batch.lines.to_arrow()])
    codes = column_values(encoded.indices, np.int32).astype(np.intp)
    key_lengths = np.empty(len(encoded.dictionary), np.int32)
    key_lengths[codes] = batch.key_lengths
    return batch._replace(lines=Strings.from_arrow(encoded.dictionary), key_lengths=key_lengths), codes
