"""One run of a step under a chosen set-up, and the pairs of such runs that must agree."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from streamkit.check.compare import difference
from streamkit.check.sample import Line, sample, save
from streamkit.columns.strings import Ints
from streamkit.diagnose.observations import COMBINER_KEYS, refuse_loss
from streamkit.events import Failure, JobFailed, WarningKeeper
from streamkit.formats.as_text import text_of_parts
from streamkit.formats.codecs.table import is_splittable
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.splitting import WHOLE_FILES
from streamkit.local.reduce_phase import WritesOwnFiles, can_be_cut
from streamkit.local.resources import Resources
from streamkit.local.step import Liberties, LocalStep
from streamkit.storage.files import InputFile
from streamkit.storage.listing import list_inputs
from streamkit.storage.local import local_parts

# A bare environment keeps the variables that find and start the interpreter, since a node has its own.
_KEPT_WHEN_BARE = (
    *("PATH", "HOME", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "PYENV_", "ASDF_", "MISE_", "CONDA_"),
    *("HADOOP_", "STREAMKIT_", "XDG_"),  # A node can reach HDFS, and these lead to its stand-in.
)
# In the C locale Python 3.6 reads and prints ASCII. These variables make later versions do the same.
_C_LOCALE = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
_STRICT = {
    "mapreduce.map.maxattempts": "1",
    "mapreduce.reduce.maxattempts": "1",
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.task.timeout": "60000",
    Conf.compresses: "false",
    Conf.per_key: "false",  # The set-up chooses the portions.
}
WHOLE_LINES = {"stream.map.output": "keyonlytext"}
# With each whole line as its key, Hadoop sorts as `sort` does in the C locale, and adds no tab.
_AS_PIPE = WHOLE_LINES | {"stream.reduce.input": "keyonlytext"}
# Files are cut at these fractions. They are uneven, or a mean of means could be right by chance.
SMALL_SPLITS = (0.13, 0.4, 0.72)
GROUPINGS = (SMALL_SPLITS, (0.3,), (0.62,))


class Setup(NamedTuple):
    cuts: tuple[float, ...] = ()  # the fractions at which files are split
    empty_split: bool = False
    reducers: int = 1  # unless the step is map-only
    spare_reducer: bool = False  # one more reducer, which gets no key
    portions: int = 0  # about how many a partition is cut into, as `per_key` allows
    values: Literal["backwards", "forwards", "shuffled"] = "backwards"
    combiner_runs: int = 0
    hash_seed: int = 1
    repeat: int = 0  # tells apart runs that are otherwise the same
    c_locale: bool = False
    unset: tuple[str, ...] = ()  # the caller's variables that scripts do not get
    as_pipe: bool = False


class TrialResult(NamedTuple):
    lines: list[bytes]
    failure: Failure | None = None
    combiner_changed_keys: bool = False
    read: bytes = b""  # the input
    counters: tuple[str, ...] = ()  # the scripts' own, in words
    reduce_tasks: int = 0

    def agrees_with(self, other: "TrialResult") -> bool:
        return bool(self.failure) == bool(other.failure) and difference(self.lines, other.lines, self.read) == ([], [])


def has_fixed_splits(job: StreamingJob) -> bool:
    return job.conf.smallest_split >= WHOLE_FILES or job.input_format == classes.N_LINES_INPUT


class Trials:
    """Runs one localized step under many set-ups, and remembers each result."""

    def __init__(
        self, job: StreamingJob, resources: Resources, job_folder: Path | None, seed: int, scale: int = 1
    ) -> None:
        self.job = job
        self._resources = resources
        self._job_folder = job_folder
        self._seed = seed
        self.results: dict[object, TrialResult] = {}
        self.sampled: list[Line] | None = None  # An input whose records are not lines is used whole.
        self.is_whole = True
        self.warnings: dict[str, str] = {}  # by topic, from the runs of the step as it is written
        if job.conf.reads_lines:
            files = list_inputs(job.inputs, job.conf)
            self.sampled, self.is_whole = sample(files, seed, resources.settings.max_record, scale)

    def run(self, lines: list[Line] | None, setup: Setup, job: StreamingJob | None = None) -> TrialResult:
        """Run the step, or `job` in its place. Without `lines`, it reads its own input."""
        key = tuple(lines or ()), setup, job and tuple(job.conf.items())
        if key not in self.results:
            self.results[key] = self._run(job or self.job, lines, setup)
        return self.results[key]

    def run_all(self, lines: list[Line] | None, *setups: Setup) -> list[TrialResult]:
        with ThreadPoolExecutor(self._resources.workers.count + 1) as threads:
            try:
                return list(threads.map(partial(self.run, lines), setups))
            except BaseException:
                self._resources.workers.is_cancelled = True
                raise

    def agree(self, lines: list[Line] | None, one: Setup, other: Setup, job: StreamingJob | None = None) -> bool:
        return self.run(lines, one).agrees_with(self.run(lines, other, job))

    def _run(self, job: StreamingJob, lines: list[Line] | None, setup: Setup) -> TrialResult:
        with tempfile.TemporaryDirectory(dir=self._resources.scratch.path) as folder:
            varied = replace(
                job,
                inputs=job.inputs if lines is None else list(map(escape_glob, save(lines, Path(folder, "in")))),
                output=f"{folder}/out",
                combiner=job.combiner if setup.combiner_runs else None,
                reducers=setup.reducers + setup.spare_reducer if job.reducers else 0,
                properties=job.properties | _STRICT | (_AS_PIPE if setup.as_pipe else {}),
                output_format=classes.TEXT_OUTPUT,
            )
            liberties = Liberties(
                splits=None if has_fixed_splits(job) else lambda files: list(_splits(files, setup, lines is not None)),
                environment=_environment(setup),
                emission_order=None if setup.values == "backwards" else partial(self._emission_order, setup.values),
                combiner_runs=setup.combiner_runs,
                spare_reducers=setup.spare_reducer,
                portions=setup.portions,
            )
            listener = WarningKeeper()
            try:
                with LocalStep("check", varied, self._resources, listener, self._job_folder, liberties) as step:
                    result = step.run()
            except JobFailed as error:
                return TrialResult([], error.failure, COMBINER_KEYS in listener.warnings)
            except WritesOwnFiles:
                return TrialResult([], Failure("other", "reducer", "", detail="it writes output files of its own"))
            finally:
                if job is self.job and lines is self.sampled and not setup.as_pipe:
                    for topic, text in listener.warnings.items():
                        self.warnings.setdefault(topic.replace(folder, ""), text.replace(folder, ""))
            printed = b"".join(text_of_parts(local_parts(varied.output), refuse_loss))
        # A mapper may print its file's path, whose folder differs from trial to trial.
        results = printed.replace(os.fsencode(folder), b"").split(b"\n")[:-1]
        read = b"\n".join(line.text for line in lines or ())
        counters = tuple(f"counter {','.join(key)} = {value}" for key, value in result.counters.of_scripts().items())
        return TrialResult(results, None, COMBINER_KEYS in listener.warnings, read, counters, len(result.reducers))

    def _emission_order(self, values: str, count: int) -> Ints:
        """The shuffle reverses the order of emission, so emitting backwards gives the values forwards."""
        return np.random.default_rng(self._seed).permutation(count) if values == "shuffled" else np.arange(count)[::-1]


def _environment(setup: Setup) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in setup.unset}
    seeds = dict.fromkeys(("PYTHONHASHSEED", "PERL_HASH_SEED"), str(setup.hash_seed))
    return inherited | seeds | (_C_LOCALE if setup.c_locale else {})


def _splits(files: list[InputFile], setup: Setup, by_lines: bool) -> Iterator[Split]:
    """Yield the splits in the input's order, so that splitting does not change the order of values."""
    for number, file in enumerate(files):
        cuts = [0, file.size]
        if setup.cuts and is_splittable(file.path) and file.size:
            shares = setup.cuts if number < 2 else setup.cuts[-1:]
            starts = _line_starts(file) if by_lines else range(1, file.size)
            cuts[1:1] = sorted({starts[int(len(starts) * share)] for share in shares if starts})
        yield from (Split(file, start, end - start) for start, end in itertools.pairwise(cuts))
    if setup.empty_split:
        yield from [Split(file, file.size, 0) for file in files if file.size and is_splittable(file.path)][:1]


def _line_starts(file: InputFile) -> list[int]:
    """Return the offset of the newline before each later line. A split that starts there reads that line first."""
    with file.opened() as opened:
        lengths = [len(line) + 1 for line in opened.read().split(b"\n")[:-2]]
    return [end - 1 for end in itertools.accumulate(lengths) if end > 1]


class Variation(NamedTuple):
    liberty: str
    one: Setup
    other: Setup
    labels: tuple[str, str]

    @property
    def is_exact(self) -> bool:
        """Portions must give the same bytes and counters. Hadoop's liberties may change the order and the rounding."""
        return self.liberty == "per_key"


def in_portions(job: StreamingJob, base: Setup) -> Iterator[Variation]:
    for count in (2, 7) if can_be_cut(job) else ():
        yield Variation("per_key", base, base._replace(portions=count), ("one reducer", "in portions"))


def variations(job: StreamingJob, base: Setup, has_one_reducer: bool) -> Iterator[Variation]:
    """Yield the pairs of set-ups to compare. Each pair differs in one thing, so that a difference has one cause."""
    for seed in (2, 3):
        yield Variation("rerun", base, base._replace(hash_seed=seed), ("first run", "second run"))
    bare = base._replace(c_locale=True, unset=tuple(v for v in os.environ if not v.startswith(_KEPT_WHEN_BARE)))
    yield Variation("environment", base, bare, ("your environment", "bare, in the C locale"))
    if job.reducers:
        for order in ("forwards", "shuffled"):
            yield Variation("values", base, base._replace(values=order), ("values backwards", f"values {order}"))
    if not has_fixed_splits(job):
        yield Variation("splits", base, base._replace(cuts=SMALL_SPLITS), ("one split", "small splits"))
        # The other cuts may all fall between records of several lines, but one after the first line does not.
        yield Variation("splits", base, base._replace(cuts=(0, 0.55)), ("one split", "small splits"))
        yield Variation("splits", base, base._replace(empty_split=True), ("one split", "and an empty one"))
    if job.reducers and not has_one_reducer:
        for count in (2, 5):
            yield Variation("reducers", base, base._replace(reducers=count), ("1 reducer", f"{count} reducers"))
        yield Variation("reducers", base, base._replace(spare_reducer=True), ("1 reducer", "and an idle one"))
        # A mapper that prints a total with no key gives several reducers something only if there are several maps.
        for cuts, count in () if has_fixed_splits(job) else zip(GROUPINGS, (5, 3, 2), strict=True):
            cut, labels = base._replace(cuts=cuts), ("several splits, 1 reducer", f"several splits, {count} reducers")
            yield Variation("reducers", cut, cut._replace(reducers=count), labels)
    if job.conf.per_key:
        yield from in_portions(job, base)
    if job.combiner:
        for runs, cuts in ((1, ()), *((1, cuts) for cuts in GROUPINGS), (2, SMALL_SPLITS)):
            without = Setup(cuts)
            label = f"combiner {'once' if runs == 1 else 'twice'}" + (", several splits" if cuts else "")
            yield Variation("combiner", without, without._replace(combiner_runs=runs), ("no combiner", label))
