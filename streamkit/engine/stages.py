"""A mapper, a combiner or a reducer, whether it is a script or one of Hadoop's classes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from streamkit.columns.records import Batch, KeySplit, Pairs, cut_lines
from streamkit.columns.strings import Bytes
from streamkit.engine.builtin.registry import IsolatedMapper, Mapper, built_in_mapper, built_in_reducer
from streamkit.engine.plan import Plan
from streamkit.events import Failure
from streamkit.formats.base import Records
from streamkit.formats.helper_process import HelperProcess
from streamkit.hadoop import classes
from streamkit.hadoop import counters as names
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.counters import Counters, Key
from streamkit.process.attempt import Attempt
from streamkit.process.cache import Program
from streamkit.process.launcher import Launcher
from streamkit.process.script import Launch
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.runs import Pieces

# Gives an attempt's records in order. It is a function, so that they can be merged again after a failure.
Merged = Callable[[Attempt], Iterator[Pieces]]


class MapStage:
    def __init__(self, plan: Plan, launcher: Launcher, budget: Budget) -> None:
        self._plan, self._launcher, self._budget = plan, launcher, budget
        command = plan.job.mapper or classes.IDENTITY_MAPPER
        self._task = (
            launcher.cache.program("mapper", command) if is_script(command) else built_in_mapper(command, plan.job.conf)
        )

    @contextmanager
    def run(self, launch: Launch, separator: bytes) -> Iterator[Iterator[Batch]]:
        """Give the mapper's records. Those of a built-in mapper are laid out with that separator."""
        task, plan, budget = self._task, self._plan, self._budget
        if isinstance(task, Program):
            block_size = budget.batch_size if plan.job.reducers else budget.output_block_size
            with self._launcher.pipe(
                launch, task, lambda each: map(plan.mapper_stdin, self._read(each)), block_size
            ) as blocks:
                yield _as_batches(blocks, plan.map_key_split, budget)
        else:
            with _isolated(task, launch) if isinstance(task, IsolatedMapper) else nullcontext(task) as mapper:
                mapped = (mapper(records.pairs()) for records in self._read(launch.attempt))
                yield (pairs.batch(separator) for pairs in mapped if pairs.keys.size)

    def _read(self, attempt: Attempt) -> Iterator[Records]:
        split = attempt.task.split
        assert split
        for records in self._plan.input.read(split, self._plan.reading):
            attempt.raise_if_stopped()
            attempt.counters.add(names.MAP_INPUT_RECORDS, records.size)
            if records.size:
                yield records
            attempt.progress = records.progress
        attempt.counters.add(names.BYTES_READ, split.size)


class ReduceStage:
    """A combiner or a reducer."""

    def __init__(self, role: str, plan: Plan, launcher: Launcher, budget: Budget) -> None:
        self._plan, self._launcher, self._budget = plan, launcher, budget
        self._separator = plan.combine_separator if role == "combiner" else plan.reduce_separator
        command = plan.job.commands[role]
        self._task = (
            launcher.cache.program(role, command)
            if is_script(command)
            else built_in_reducer(command, role, plan.job.conf)
        )

    @contextmanager
    def run(self, launch: Launch, merged: Merged) -> Iterator[Iterator[Batch]]:
        task, plan, budget = self._task, self._plan, self._budget
        if isinstance(task, Program):

            def stdin(reader: Attempt) -> Iterator[Bytes]:
                return (pieces.lines.data for pieces in merged(reader))

            with self._launcher.pipe(launch, task, stdin, budget.output_block_size) as blocks:
                yield _as_batches(blocks, plan.reduce_key_split, budget)
        else:
            batches = (pieces.batch(self._separator, plan.map_types) for pieces in merged(launch.attempt))
            yield (pairs.batch() for pairs in task(map(Pairs.of, batches)))


def _as_batches(blocks: Iterator[Bytes], key_split: KeySplit, budget: Budget) -> Iterator[Batch]:
    return (batch for block in blocks for batch in cut_lines(block, key_split, budget.most_lines))


def counted(batches: Iterator[Batch], counters: Counters, key: Key) -> Iterator[Batch]:
    for batch in batches:
        counters.add(key, batch.size)
        yield batch


class _Helper:
    """A built-in mapper's helper process, which is timed out and killed as a script is."""

    def __init__(self, process: HelperProcess[Any, Any], attempt: Attempt) -> None:
        self._process = process
        self._attempt = attempt
        self._call: object = None  # a new object for each call, and None between calls

    def __call__(self, argument: object) -> object:
        self._call = object()
        try:
            [answer] = self._process(argument)
            return answer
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
    with HelperProcess(task.remote) as process:
        helper = _Helper(process, launch.attempt)
        launch.scratch.note("start", process.process.pid)
        launch.attempt.watch(helper)
        try:
            yield partial(task.map, helper)
        finally:
            launch.attempt.watch(None)
            launch.scratch.note("end", process.process.pid)
