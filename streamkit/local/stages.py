"""A mapper, a combiner or a reducer, whether it is a script or one of Hadoop's classes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from streamkit.builtin.registry import IsolatedMapper, Mapper, built_in_mapper, built_in_reducer
from streamkit.errors import DataError
from streamkit.formats.helper_process import HelperProcess
from streamkit.formats.reading import Reading, Records
from streamkit.formats.writables import Pairs
from streamkit.formats.writing import Written
from streamkit.job import classes
from streamkit.job import counters as names
from streamkit.job.events import Failure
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
            with _isolated(task, launch) if isinstance(task, IsolatedMapper) else nullcontext(task) as mapper:
                mapped = (mapper(records.pairs()) for records in self._read(launch.attempt))
                yield (Written(pairs.batch(separator), pairs.types) for pairs in mapped if pairs.keys.size)
            return
        with self._context.pipe(
            launch, task, lambda each: map(plan.mapper_stdin, self._read(each)), plan.map_cut
        ) as printed:
            yield (Written(batch, printed_types(plan.map_cut)) for batch in printed)

    def _read(self, attempt: Attempt) -> Iterator[Records]:
        context, split = self._context, attempt.task.split
        assert split

        def on_loss(text: str) -> None:
            if context.job.folder:
                raise DataError(text)
            context.listener.warning(text, "input")

        reading = Reading(context.job.conf, context.settings.max_record, on_loss)
        for records in context.plan.input.read(split, reading):
            attempt.raise_if_stopped()
            attempt.counters.add(names.MAP_INPUT_RECORDS, records.size)
            if records.size:
                yield records
            attempt.progress = records.progress
        attempt.counters.add(names.BYTES_READ, split.size)


class _Helper:
    """A built-in mapper's helper process, which is timed out and killed as a script is."""

    def __init__(self, process: HelperProcess[Any, Any], attempt: Attempt) -> None:
        self._process = process
        self._attempt = attempt
        self._call: object = None  # stands for the call that is under way

    def __call__(self, argument: object) -> object:
        self._call = object()
        try:
            return self._process(argument)
        finally:
            self._call = None
            self._attempt.raise_if_stopped()

    def kill(self) -> None:
        self._process.process.kill()

    def activity(self) -> object:
        return self._call

    def timed_out(self, seconds: float) -> Failure:
        return Failure("other", "mapper", "RegexMapper", detail=f"its pattern backtracked for over {seconds:g} s")


@contextmanager
def _isolated(task: IsolatedMapper, launch: Launch) -> Iterator[Mapper]:
    with HelperProcess(task.remote, tuned=False) as process:
        helper = _Helper(process, launch.attempt)
        launch.scratch.note("start", process.process.pid)
        launch.attempt.watch(helper)
        try:
            yield partial(task.map, helper)
        finally:
            launch.attempt.watch(None)
            launch.scratch.note("end", process.process.pid)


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
