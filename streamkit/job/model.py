"""A job folder, once read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from streamkit.events import StepShape
from streamkit.hadoop.counters import Key
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import Shipped
from streamkit.tables.base import Settings

JOB_INPUT = "$input"


class Bound(NamedTuple):
    counter: Key
    at_least: int | None
    at_most: int | None

    def holds(self, value: int) -> bool:
        return (self.at_least is None or value >= self.at_least) and (self.at_most is None or value <= self.at_most)

    def __str__(self) -> str:
        limits = (("at least", self.at_least), ("at most", self.at_most))
        return " and ".join(f"{words} {limit}" for words, limit in limits if limit is not None)


class Formats(NamedTuple):
    input: str = "text"
    output: str = "text"
    table: Settings | None = None  # how the input is read, if it is a table

    @property
    def is_read_by_streamkit(self) -> bool:
        """Whether Hadoop has no reader for the input, so that one must go to the nodes."""
        return bool(self.table) or self.input == "files"


class Ordering(NamedTuple):
    """A step's `partition` and `sort`, in Hadoop's spelling."""

    partition: str
    sort: str
    group: str  # what the task library groups by
    separator: str


@dataclass
class Step:
    name: str
    mapper: list[str]  # each of the three is a command's words
    combiner: list[str]
    reducer: list[str]
    inputs: list[str]  # names of earlier steps, or JOB_INPUT
    reducers: int | None = None
    ordering: Ordering | None = None
    total_order: bool = False
    split: bool | None = None  # whether a file may be cut into several maps; None if the job does not say
    per_key: bool | None = None  # whether the reducer treats each group alone
    output_by: str | None = None  # the folders that its lines go to, such as "dt={1}"
    formats: Formats = field(default_factory=Formats)
    side: dict[str, str] = field(default_factory=dict)  # name in the task's folder -> earlier step
    properties: dict[str, str] = field(default_factory=dict)
    require: list[Bound] = field(default_factory=list)
    rounds: int = 1  # with `until`, this is `max_rounds`
    until: Bound | None = None
    feedback: str | None = None  # the side file that each round replaces, in place of its first input
    carry: dict[str, Key] = field(default_factory=dict)

    @property
    def commands(self) -> dict[str, list[str]]:
        roles = {"mapper": self.mapper, "combiner": self.combiner, "reducer": self.reducer}
        return {role: words for role, words in roles.items() if words}

    @property
    def needs(self) -> set[str]:
        return {*self.inputs, *self.side.values()} - {JOB_INPUT}

    def sources(self, job_inputs: Sequence[str], outputs: Mapping[str, str]) -> tuple[list[list[str]], dict[str, str]]:
        """Return each input's patterns and each side file's path for a first round, given the earlier outputs."""
        inputs = [list(job_inputs) if name == JOB_INPUT else [escape_glob(outputs[name])] for name in self.inputs]
        return inputs, {link: outputs[name] for link, name in self.side.items()}

    @property
    def shape(self) -> StepShape:
        return StepShape(self.name, self.inputs, list(self.side.values()), self.until.counter if self.until else None)

    @property
    def is_loop(self) -> bool:
        return self.rounds > 1 or self.until is not None


@dataclass
class Job:
    folder: Path
    description: str
    steps: list[Step]  # Each comes after those that it reads. The last one's output is the job's.
    files: list[str]  # all that ships, relative to the folder
    shipped_from: Path | None = None  # a copy of those files, if one was made
    file: Path | None = None  # the Python file, if that alone is the job

    @property
    def source(self) -> Path:
        """The folder from which the job's files are shipped."""
        return self.shipped_from or self.folder

    def writers_for(self, reader: Step) -> list[Step]:
        """Return the steps whose output the mapper reads, in any round."""
        reads_itself = reader.is_loop and not reader.feedback
        return [
            step for step in self.steps if step.name in reader.inputs or (reads_itself and step.name == reader.name)
        ]

    def reads_folders(self, reader: Step) -> bool:
        """Say whether the step reads one that has `output_by`."""
        return any(writer.output_by for writer in self.writers_for(reader))

    @property
    def most_steps_at_once(self) -> int:
        """An upper bound: a step that needs the one before it cannot run beside it."""
        return 1 + sum(earlier.name not in later.needs for earlier, later in pairwise(self.steps))

    @property
    def name(self) -> str:
        return self.file.stem if self.file else self.folder.name

    def first_rounds(self) -> "Job":
        """Return the job with no loops and no bounds on counters, for a run that is not the real one."""
        return replace(self, steps=[replace(step, rounds=1, until=None, require=[]) for step in self.steps])


@dataclass
class Options:
    """What the command line adds to a job."""

    reducers: int | None = None
    properties: dict[str, str] = field(default_factory=dict)
    overwrite: bool = False
    resume: bool = False
    python: str | None = None
    archives: list[Shipped] = field(default_factory=list)
    library: str | None = None  # the path of the task library's zip, if the job uses it
    libjars: list[Shipped] = field(default_factory=list)
    defaults: dict[str, str] = field(default_factory=dict)  # properties that the job and -D may override
    on_cluster: bool = False
    if_changed: bool = False

    @property
    def interpreter(self) -> str | None:
        """`python`, as a task must name it. On this machine, a path starts from the caller's folder."""
        is_local_path = "/" in (self.python or "") and not self.on_cluster
        return str(Path(self.python).absolute()) if self.python and is_local_path else self.python
