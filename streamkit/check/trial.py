"""One run of a step under a chosen set-up, and the pairs of such runs that must agree."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from streamkit.check.sample import Line, save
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
from streamkit.local.resources import Resources
from streamkit.local.step import Liberties, LocalStep
from streamkit.storage.files import InputFile
from streamkit.storage.local import local_parts

ValueOrder = Literal["backwards", "forwards", "shuffled"]

# What finds and starts the interpreter here, as a node's own set-up would there.
_KEPT_WHEN_BARE = ("PATH", "HOME", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "PYENV_", "ASDF_", "MISE_", "CONDA_")
# Python 3.6 has the C locale's ASCII, and later versions must be told not to hide it.
_C_LOCALE = {"LC_ALL": "C", "LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
_STRICT = {
    "mapreduce.map.maxattempts": "1",
    "mapreduce.reduce.maxattempts": "1",
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.task.timeout": "60000",
    Conf.compresses: "false",
}
# Where files are cut. The shares are uneven, or a mean of means could be right by chance.
SMALL_SPLITS = (0.13, 0.4, 0.72)
GROUPINGS = (SMALL_SPLITS, (0.3,), (0.62,))


class Setup(NamedTuple):
    cuts: tuple[float, ...] = ()
    empty_split: bool = False
    reducers: int = 1  # unless the step is map-only
    spare_reducer: bool = False
    values: ValueOrder = "backwards"
    combiner_runs: int = 0
    hash_seed: int = 1
    repeat: int = 0  # tells apart runs that are otherwise the same
    c_locale: bool = False
    unset: tuple[str, ...] = ()  # of the caller's variables


class TrialResult(NamedTuple):
    lines: list[bytes]
    failure: Failure | None = None
    combiner_changed_keys: bool = False
    read: bytes = b""  # the input


def dispensable_variables() -> tuple[str, ...]:
    return tuple(name for name in os.environ if not name.startswith(_KEPT_WHEN_BARE))


def has_fixed_splits(job: StreamingJob) -> bool:
    return job.conf.smallest_split >= WHOLE_FILES or job.input_format == classes.N_LINES_INPUT


class Trials(NamedTuple):
    """What all the runs of one step share."""

    resources: Resources
    job_folder: Path | None
    seed: int

    def run(self, job: StreamingJob, lines: list[Line] | None, setup: Setup) -> TrialResult:
        """Run a localized job. Without `lines`, it reads its own input."""
        with tempfile.TemporaryDirectory(dir=self.resources.scratch.path) as folder:
            varied = replace(
                job,
                inputs=job.inputs if lines is None else list(map(escape_glob, save(lines, Path(folder, "in")))),
                output=f"{folder}/out",
                combiner=job.combiner if setup.combiner_runs else None,
                reducers=setup.reducers + setup.spare_reducer if job.reducers else 0,
                properties=job.properties | _STRICT,
                output_format=classes.TEXT_OUTPUT,
            )
            liberties = Liberties(
                splits=None if has_fixed_splits(job) else lambda files: list(_splits(files, setup, lines is not None)),
                environment=_environment(setup),
                emission_order=None if setup.values == "backwards" else partial(self._emission_order, setup.values),
                combiner_runs=setup.combiner_runs,
                spare_reducers=setup.spare_reducer,
            )
            listener = WarningKeeper()
            try:
                with LocalStep("check", varied, self.resources, listener, self.job_folder, liberties) as step:
                    step.run()
            except JobFailed as error:
                return TrialResult([], error.failure, COMBINER_KEYS in listener.warnings)
            printed = b"".join(text_of_parts(local_parts(varied.output), refuse_loss))
        # The folder is another in each trial, and a mapper may print its file's path.
        results = printed.replace(os.fsencode(folder), b"").split(b"\n")[:-1]
        return TrialResult(
            results, None, COMBINER_KEYS in listener.warnings, b"\n".join(line.text for line in lines or ())
        )

    def _emission_order(self, values: ValueOrder, count: int) -> Ints:
        """The shuffle reverses the order of emission, so emitting backwards gives the values forwards."""
        return np.random.default_rng(self.seed).permutation(count) if values == "shuffled" else np.arange(count)[::-1]


def _environment(setup: Setup) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in setup.unset}
    seeds = dict.fromkeys(("PYTHONHASHSEED", "PERL_HASH_SEED"), str(setup.hash_seed))
    return inherited | seeds | (_C_LOCALE if setup.c_locale else {})


def _splits(files: list[InputFile], setup: Setup, by_lines: bool) -> Iterator[Split]:
    """In the input's order, so that splitting leaves the order of values alone."""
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
    """Where a split must start for each later line to be its first: at the newline before it."""
    with file.opened() as opened:
        lengths = [len(line) + 1 for line in opened.read().split(b"\n")[:-2]]
    return [end - 1 for end in itertools.accumulate(lengths) if end > 1]


class Variation(NamedTuple):
    liberty: str
    one: Setup
    other: Setup
    labels: tuple[str, str]


def variations(job: StreamingJob, base: Setup, has_one_reducer: bool) -> Iterator[Variation]:
    """Each changes one thing, so that a difference has one cause."""
    for seed in (2, 3):
        yield Variation("rerun", base, base._replace(hash_seed=seed), ("first run", "second run"))
    bare = base._replace(c_locale=True, unset=dispensable_variables())
    yield Variation("environment", base, bare, ("your environment", "bare, in the C locale"))
    if job.reducers:
        for order in ("forwards", "shuffled"):
            yield Variation("values", base, base._replace(values=order), ("values backwards", f"values {order}"))
    if not has_fixed_splits(job):
        yield Variation("splits", base, base._replace(cuts=SMALL_SPLITS), ("one split", "small splits"))
        yield Variation("splits", base, base._replace(empty_split=True), ("one split", "and an empty one"))
    if job.reducers and not has_one_reducer:
        for count in (2, 5):
            yield Variation("reducers", base, base._replace(reducers=count), ("1 reducer", f"{count} reducers"))
        yield Variation("reducers", base, base._replace(spare_reducer=True), ("1 reducer", "and an idle one"))
    if job.combiner:
        for runs, cuts in ((1, ()), *((1, cuts) for cuts in GROUPINGS), (2, SMALL_SPLITS)):
            without = Setup(cuts)
            label = f"combiner {'once' if runs == 1 else 'twice'}" + (", several splits" if cuts else "")
            yield Variation("combiner", without, without._replace(combiner_runs=runs), ("no combiner", label))
