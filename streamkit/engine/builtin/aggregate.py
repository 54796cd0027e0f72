"""`-reducer aggregate`: keys are `Type:id`, and the type names an aggregator."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from streamkit.columns.java_text import java_strings
from streamkit.columns.records import Batch, Pairs
from streamkit.columns.strings import Flags, Ints, Spans, as_bytes, stack, windows
from streamkit.columns.writables import TEXT, TEXTS
from streamkit.engine.builtin.aggregators import Aggregator, aggregators
from streamkit.engine.builtin.grouping import fold_groups, heads_of
from streamkit.engine.builtin.presum import presummed
from streamkit.engine.builtin.registry import Reducer
from streamkit.errors import DataError, did_you_mean
from streamkit.hadoop.conf import Conf


def combiner(conf: Conf) -> Reducer:
    combine = partial(_aggregate, _configured(conf), False)
    return Reducer(lambda records: fold_groups(records, combine, combine), _condense)


def reducer(conf: Conf) -> Reducer:
    combine, report = (partial(_aggregate, _configured(conf), is_final) for is_final in (False, True))
    return Reducer(lambda records: fold_groups(records, combine, report))


def _configured(conf: Conf) -> dict[str, Aggregator]:
    return aggregators(conf.most_unique_values)


def _condense(batches: Iterator[Batch], room: int) -> Iterator[Batch]:
    return presummed(batches, room, lambda keys: _have_type(keys, "LongValueSum"))


def _have_type(keys: Spans, name: str) -> Flags:
    prefix = as_bytes(f"{name}:".lower().encode())
    case_bits = np.where(prefix == ord(":"), 0, 0x20).astype(np.uint8)
    starts = (windows(keys.data, keys.starts, len(prefix)) | case_bits).view(f"S{len(prefix)}").ravel()
    found: Flags = (starts == prefix.tobytes()) & (keys.lengths >= len(prefix))
    return found


def _aggregate(known: dict[str, Aggregator], is_final: bool, pairs: Pairs, groups: Ints) -> Pairs:
    pairs.require("aggregate", TEXT, TEXT)
    keys = pairs.keys.pick(heads_of(groups))
    prefixes = np.zeros(keys.size, np.int32)
    results = []
    for name, of_type in _types_among(keys, known):
        prefixes[of_type] = len(name) + 1
        rows = np.flatnonzero(of_type.take(groups))
        fold = known[name].report if is_final else known[name].combine
        try:
            results.append(fold(pairs.values.pick(rows), groups.take(rows)))
        except DataError as error:
            raise DataError(f"{name} cannot aggregate what the mapper printed. {error}") from None
    own = np.concatenate([own for _, own in results])
    order = own.argsort(kind="stable")
    if is_final:
        keys = java_strings(Spans(keys.data, keys.starts + prefixes, keys.lengths - prefixes))
    return Pairs(keys.pick(own.take(order)), stack([values for values, _ in results]).spans.pick(order), TEXTS)


def _types_among(keys: Spans, known: dict[str, Aggregator]) -> Iterator[tuple[str, Flags]]:
    is_left = np.ones(keys.size, np.bool_)
    while is_left.any():
        key = keys.item(int(is_left.argmax())).decode(errors="replace")
        given, colon, _ = key.partition(":")
        name = next((name for name in known if name.lower().encode() == given.encode().lower()), None)
        if not name or not colon:
            advice = did_you_mean(given, known) or f" The types are {', '.join(known)}."
            raise DataError(
                f"`aggregate` needs keys like LongValueSum:id, but the mapper printed {key[:100]!r}.{advice}"
            )
        of_type = _have_type(keys, name)
        is_left &= ~of_type
        yield name, of_type
