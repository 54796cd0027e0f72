"""Hadoop's hash partitioners. Each key goes to the same reducer as it would in Hadoop."""

from collections.abc import Callable, Sequence

import numpy as np

from streamkit.columns.delimiters import KeyFields
from streamkit.columns.java_text import Hashes, as_java_strings, string_hashes, text_hashes
from streamkit.columns.strings import Ints, Spans, join
from streamkit.hadoop.keyspec import KeySpec

# A Partitioner returns each key's partition, given the number of partitions.
Partitioner = Callable[[Spans, int], Ints]


def key_field_partitioner(specs: Sequence[KeySpec], separator: bytes) -> Partitioner:
    """KeyFieldBasedPartitioner. It hashes keys as Java strings, so invalid UTF-8 counts as U+FFFD."""

    def partition(keys: Spans, partitions: int) -> Ints:
        lines = join(keys, b"\n")
        if not specs:
            return assign(string_hashes(lines), partitions)
        lines = as_java_strings(lines)
        fields = KeyFields(lines, lines.lengths - 1, separator)
        hashes = np.zeros(keys.size, np.uint32)
        for spec in specs:
            hashes = text_hashes(fields.select(spec).spans, hashes)
        return assign(hashes, partitions)

    return partition


def assign(hashes: Hashes, partitions: int) -> Ints:
    return ((hashes & np.uint32(0x7FFFFFFF)) % np.uint32(partitions)).view(np.int32)
