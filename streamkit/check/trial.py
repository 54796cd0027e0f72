"""One run of a step, on the real runner, under a chosen set-up."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamkit.check.sample import Line, save
from streamkit.formats.as_text import read_parts
from streamkit.formats.codecs import is_splittable
from streamkit.formats.listing import InputFile
from streamkit.formats.splits import Split
from streamkit.job import classes
from streamkit.job.events import Failure, JobFailed, WarningKeeper
from streamkit.job.paths import escape_glob
from streamkit.job.split_size import WHOLE_FILES
from streamkit.job.streaming import StreamingJob
from streamkit.job.traps import COMBINER_KEYS
from streamkit.local.liberties import Liberties, ValueOrder
from streamkit.local.resources import Resources
from streamkit.local.step import run_step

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
    "mapreduce.output.fileoutputformat.compress": "false",
    "mapred.output.format.class": classes.TEXT_OUTPUT,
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


class Outcome(NamedTuple):
    lines: list[bytes]
    failure: Failure | None = None
    combiner_changed_keys: bool = False
    read: bytes = b""  # the input


def dispensable_variables() -> tuple[str, ...]:
    return tuple(name for name in os.environ if not name.startswith(_KEPT_WHEN_BARE))


def has_fixed_splits(job: StreamingJob) -> bool:
    is_unsplit = job.conf.get_int("mapreduce.input.fileinputformat.split.minsize", 0) >= WHOLE_FILES
    return is_unsplit or job.conf.get("mapred.input.format.class") == classes.LIB + "NLineInputFormat"


def run_trial(job: StreamingJob, lines: list[Line] | None, setup: Setup, resources: Resources, seed: int) -> Outcome:
    """Without `lines`, the job reads its own input."""
    reducers = setup.reducers + setup.spare_reducer if job.reducers else 0
    with tempfile.TemporaryDirectory(dir=resources.scratch.path) as folder:
        varied = job._replace(
            conf=job.conf | _STRICT | {"mapreduce.job.reduces": str(reducers)},
            inputs=job.inputs if lines is None else list(map(escape_glob, save(lines, Path(folder, "in")))),
            output=f"{folder}/out",
            combiner=job.combiner if setup.combiner_runs else None,
        )
        liberties = Liberties(
            splits=None if has_fixed_splits(job) else lambda files: list(_splits(files, setup, lines is not None)),
            values=setup.values,
            combiner_runs=setup.combiner_runs,
            spare_reducers=setup.spare_reducer,
            environment=_environment(setup),
            seed=seed,
            is_trial=True,
        )
        listener = WarningKeeper()
        try:
            run_step("check", varied, resources, listener, liberties)
        except JobFailed as error:
            return Outcome([], error.failure, COMBINER_KEYS in listener.warnings)
        printed = b"".join(read_parts(Path(varied.output)))
    # The folder is another in each trial, and a mapper may print its file's path.
    results = printed.replace(os.fsencode(folder), b"").split(b"\n")[:-1]
    return Outcome(results, None, COMBINER_KEYS in listener.warnings, b"\n".join(line.text for line in lines or ()))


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
    lengths = [len(line) + 1 for line in Path(file.path).read_bytes().split(b"\n")[:-2]]
    return [end - 1 for end in itertools.accumulate(lengths) if end > 1]
