"""A mapper, a combiner or a reducer, whether it is a script or one of Hadoop's classes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamkit.builtin.registry import built_in_mapper, built_in_reducer
from streamkit.formats.reading import Reading, Records
from streamkit.formats.writables import Pairs
from streamkit.formats.writing import Written
from streamkit.job import classes
from streamkit.job import counters as names
from streamkit.local.attempt import Attempt
from streamkit.local.cache import Program
from streamkit.local.context import Context
from streamkit.local.plan import is_script, printed_types
from streamkit.local.script import Launch
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.lines import Chunk
from streamkit.shuffle.runs import Pieces

Sorted = Callable[[Attempt], Iterator[Pieces]]


class MapStage:
    def __init__(self, context: Context) -> None:
        self._context = context
        command = context.job.mapper or classes.IDENTITY_MAPPER
        self._task = (
            context.cache.program("mapper", command)
            if is_script(command)
            else built_in_mapper(command, context.job.conf)
        )

    @contextmanager
    def run(self, launch: Launch, separator: bytes) -> Iterator[Iterator[Written]]:
        """A built-in's records come with that separator."""
        task, plan = self._task, self._context.plan
        if not isinstance(task, Program):
            mapped = (task(records.pairs()) for records in self._read(launch.attempt))
            yield (Written(pairs.batch(separator), pairs.types) for pairs in mapped if pairs.keys.size)
            return
        with self._context.pipe(
            launch, task, lambda each: map(plan.mapper_stdin, self._read(each)), plan.map_cut
        ) as printed:
            yield (Written(batch, printed_types(plan.map_cut)) for batch in printed)

    def _read(self, attempt: Attempt) -> Iterator[Records]:
        context, split = self._context, attempt.task.split
        assert split
        reading = Reading(
            context.job.conf, context.settings.max_record, lambda text: context.listener.warning(text, "input")
        )
        for records in context.plan.input.read(split, reading):
            attempt.raise_if_stopped()
            attempt.counters.add(names.MAP_INPUT_RECORDS, records.size)
            if records.size:
                yield records
            attempt.progress = records.progress
        attempt.counters.add(names.BYTES_READ, split.size)


class ReduceStage:
    """A combiner or a reducer, which reads records that have `separator`."""

    def __init__(self, context: Context, role: str, command: str, separator: bytes) -> None:
        self._context = context
        self.separator = separator
        self.is_script = is_script(command)
        self._task = (
            context.cache.program(role, command)
            if self.is_script
            else built_in_reducer(command, role, context.job.conf)
        )

    def condense(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        if isinstance(self._task, Program):
            return batches
        return self._task.condense(batches, self._context.budget.largest_batch)

    @contextmanager
    def run(self, launch: Launch, merged: Sorted) -> Iterator[Iterator[Written]]:
        task, plan = self._task, self._context.plan
        if not isinstance(task, Program):
            batches = (Batch(pieces.lines, pieces.key_lengths, self.separator) for pieces in merged(launch.attempt))
            reduced = task.reduce(Pairs.of(batch, plan.map_types) for batch in batches)
            yield (Written(pairs.batch(), pairs.types) for pairs in reduced)
            return

        def stdin(reader: Attempt) -> Iterator[Chunk]:
            return (Chunk(pieces.lines.data) for pieces in merged(reader))

        with self._context.pipe(launch, task, stdin, plan.reduce_cut) as printed:
            yield (Written(batch, printed_types(plan.reduce_cut)) for batch in printed)
