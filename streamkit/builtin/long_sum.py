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
    """Add up the values of equal keys by hashing, which costs less than sorting them would.

    About `room` bytes are held at a time. `are_summed` says whether summing is right for all of some keys.
    Other batches pass as they are.
    """
    held: list[tuple[Strings, Ints]] = []
    size = 0
    for batch in batches:
        # A batch's hash table fits in the cache. Counts repeat whole lines, so only a fraction need reading.
        lines, codes = _distinct(batch.lines)
        key_lengths = np.empty(lines.size, np.int32)
        key_lengths[codes] = batch.key_lengths
        different = batch._replace(lines=lines, key_lengths=key_lengths)
        if not are_summed(different.keys):
            yield batch
            continue
        held.append((different.keys.pack(), parse_longs(different.values) * np.bincount(codes)))
        if (size := size + len(lines.data) + PIECE_COST * lines.size) > room:
            yield _totals(held)
            held, size = [], 0
    if held:
        yield _totals(held)


def _totals(held: list[tuple[Strings, Ints]]) -> Batch:
    all_keys, values = zip(*held, strict=True)
    keys, codes = _distinct(Strings.end_to_end(all_keys))
    totals = np.zeros(keys.size, np.int64)
    np.add.at(totals, codes, np.concatenate(values))
    return Batch.of(keys.spans, format_longs(totals))


def _distinct(strings: Strings) -> tuple[Strings, Ints]:
    """The different strings, and for each row which of those it is."""
    encoded = kernels.call_function("dictionary_encode", [strings.to_arrow()])
    return Strings.from_arrow(encoded.dictionary), column_values(encoded.indices, np.int32).astype(np.intp)
