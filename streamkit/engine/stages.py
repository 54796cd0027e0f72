"""A mapper, a combiner or a reducer, whether it is a script or one of Hadoop's classes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamkit.columns.records import WHOLE_LINE, Batch, KeySplit, Pairs, cut_lines
from streamkit.columns.strings import Bytes
from streamkit.engine.builtin.registry import PipedMapper, built_in_mapper, built_in_reducer
from streamkit.engine.plan import Plan
from streamkit.formats.base import Records
from streamkit.hadoop import classes
from streamkit.hadoop import counters as names
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.counters import Counters, Key
from streamkit.process.attempt import Attempt
from streamkit.process.cache import Program
from streamkit.process.launcher import Launcher
from streamkit.process.starter import Launch
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.runs import Pieces

# Gives an attempt's records in order. It is a function, so that they can be merged again after a failure.
Merged = Callable[[Attempt], Iterator[Pieces]]

PHASES = INPUT, MAP_OUTPUT, COMBINER_OUTPUT, REDUCER_INPUT, OUTPUT = (
    "input",
    "map output",
    "combiner output",
    "reducer input",
    "output",
)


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
        elif isinstance(task, PipedMapper):
            program = Program("mapper", plan.job.commands["mapper"].rpartition(".")[2], task.argv)
            with self._launcher.pipe(launch, program, lambda each: map(task.stdin, self._pairs(each))) as blocks:
                yield (task.records(lines.keys).batch(separator) for lines in _as_batches(blocks, WHOLE_LINE, budget))
        else:
            yield (pairs.batch(separator) for pairs in map(task, self._pairs(launch.attempt)) if pairs.keys.size)

    def _pairs(self, attempt: Attempt) -> Iterator[Pairs]:
        return (records.pairs() for records in self._read(attempt))

    def _read(self, attempt: Attempt) -> Iterator[Records]:
        split = attempt.task.split
        assert split
        for records in self._plan.input.read(split, self._plan.reading):
            attempt.raise_if_stopped()
            attempt.counters.add(names.MAP_INPUT_RECORDS, records.size)
            if records.size or records.continues:
                if attempt.tap:
                    attempt.tap(INPUT, self._plan.mapper_stdin(records))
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
