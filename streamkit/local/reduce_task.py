"""The work of a reduce attempt: merge, reduce and write."""

from collections.abc import Iterator
from functools import partial

from streamkit.formats.writing import Written
from streamkit.job import counters as names
from streamkit.local.attempt import Attempt
from streamkit.local.context import Context
from streamkit.local.keys import grouping_keys
from streamkit.local.parts import counted, write_part
from streamkit.local.stages import ReduceStage
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.collect import Partition
from streamkit.shuffle.hot_keys import HotKeys
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.runs import Pieces


class ReduceTask:
    def __init__(self, context: Context) -> None:
        self._context = context
        reducer = context.job.reducer
        self._reducer = ReduceStage(context, "reducer", reducer, context.plan.reduce_separator) if reducer else None

    def run(self, attempt: Attempt, partition: Partition, merger: Merger) -> None:
        context, plan, counters = self._context, self._context.plan, attempt.counters
        counters.add(names.REDUCE_INPUT_RECORDS, partition.records)
        merged = partial(self._merged, partition, merger)
        if not self._reducer:
            counters.add(names.REDUCE_OUTPUT_RECORDS, partition.records)
            batches = (Batch(pieces.lines, pieces.key_lengths, plan.reduce_separator) for pieces in merged(attempt))
            return write_part(context, attempt, (Written(batch, plan.map_types) for batch in batches))
        with context.launch(attempt) as launch, self._reducer.run(launch, merged) as printed:
            # Hadoop runs a script that has no input, but drops its output and its counters.
            kept = (written for written in printed if partition.records)
            write_part(context, attempt, counted(kept, counters, names.REDUCE_OUTPUT_RECORDS))
        if not partition.records:
            counters.drop_those_of_scripts()

    def _merged(self, partition: Partition, merger: Merger, attempt: Attempt) -> Iterator[Pieces]:
        last_key, hot_keys = None, HotKeys()
        for pieces, groups in merger.merge(partition.runs):
            attempt.raise_if_stopped()
            attempt.counters.add(names.REDUCE_INPUT_GROUPS, groups - (pieces.keys.item(0) == last_key))
            last_key = pieces.keys.item(-1)
            if self._context.listener.wants_hot_keys:
                hot_keys.add(pieces.lines, grouping_keys(self._context.job.conf, pieces))
                attempt.hot_keys = hot_keys.hottest()
            yield pieces
            attempt.progress += len(pieces.lines.data)
