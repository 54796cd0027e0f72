"""The programs of Hadoop's examples jar that the built-in tasks can run: `wordcount` and `grep`."""

import os
import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from streamkit.columns.writables import LONG, TEXT
from streamkit.engine.builtin.grep_order import arrange_for_sorting
from streamkit.errors import StreamkitError, Unsupported, UsageError
from streamkit.events import JobFailed
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import take_generic
from streamkit.hadoop.paths import escape_glob, local_path, split_commas
from streamkit.hadoop.streaming import StreamingJob
from streamkit.storage.local import local_parts

Run = Callable[[StreamingJob], None]

_BASE_NAME = "mapreduce.output.basename"
_SUM = classes.LIB + "LongSumReducer"
_COUNTS = {"mapreduce.job.output.key.class": TEXT.name, "mapreduce.job.output.value.class": LONG.name}
_DRIVER_FAILED = 255  # Java's driver exits with this for an unknown program, and for a job that cannot start.


def run_example(arguments: list[str], site: list[str], run: Run) -> None:
    """Run the program that the first argument names. `site` holds generic options that come before the user's."""
    name, *rest = arguments or [""]
    if name not in _PROGRAMS:
        problem = f"The example {name} is not emulated." if name else "Name an example program."
        error = StreamkitError(f"{problem} streamkit runs {' and '.join(_PROGRAMS)}.")
        error.exit_code = _DRIVER_FAILED
        raise error
    words = deque(rest)
    take_generic(words)
    generic = rest[: len(rest) - len(words)]
    base = StreamingJob.from_argv([*site, *generic, "-input", "unset", "-output", "unset"])
    # A job in Java reads none of streaming's properties.
    base = replace(base, properties={k: v for k, v in base.properties.items() if not k.startswith("stream.")})

    def run_as_java(job: StreamingJob) -> None:
        stem = job.conf.get(_BASE_NAME, "part") + ("-r" if job.reducers else "-m")
        if "/" in stem:
            raise Unsupported(f"A folder in {_BASE_NAME}")
        try:
            run(_with(job, {Conf.part_stem: stem}))
        except StreamkitError as error:
            error.exit_code = 1 if isinstance(error, JobFailed) else _DRIVER_FAILED
            raise

    _PROGRAMS[name](base, list(words), run_as_java)


def _wordcount(base: StreamingJob, words: list[str], run: Run) -> None:
    if len(words) < 2:
        raise UsageError("Usage: wordcount <in> [<in>...] <out>")
    # Here a comma is part of a name.
    inputs = [escape_glob(",").join(split_commas(word)) for word in words[:-1]]
    run(_counting(base, "word count", "TokenCountMapper", inputs, words[-1]))


def _grep(base: StreamingJob, words: list[str], run: Run) -> None:
    """Count the matches in one job, and sort them by falling count in a second."""
    if len(words) < 3:
        raise UsageError("Usage: grep <inDir> <outDir> <regex> [<group>]")
    source, output, pattern, *group = words
    # The second job cannot see the first one's input, so it must not overwrite a folder that might hold it.
    base = _with(base, {Conf.regex: pattern, Conf.more_inputs: "", Conf.overwrite: ""})
    if len(group) == 1:
        base = _with(base, {Conf.regex_group: group[0]})
    with tempfile.TemporaryDirectory(prefix="streamkit-grep-", dir=base.conf.scratch or None) as folder:
        counts = f"file://{os.path.abspath(folder)}/counts"
        search = _counting(base, "grep-search", "RegexMapper", [source], counts)
        plain = {Conf.compresses: "false", _BASE_NAME: ""}
        run(_with(replace(search, output_format=classes.SEQUENCE_OUTPUT), plain))
        for part in local_parts(local_path(counts)):
            arrange_for_sorting(part)
        sort = replace(
            base,
            inputs=[escape_glob(counts)],
            output=output,
            mapper=classes.LIB + "InverseMapper",
            reducers=1,
            input_format=classes.MAPRED + "SequenceFileInputFormat",
        )
        run(_with(sort, {Conf.name: "grep-sort", Conf.comparator: LONG.name + "$DecreasingComparator"}))


def _counting(base: StreamingJob, name: str, mapper: str, inputs: list[str], output: str) -> StreamingJob:
    job = replace(base, inputs=inputs, output=output, mapper=classes.LIB + mapper, combiner=_SUM, reducer=_SUM)
    return _with(job, _COUNTS | {Conf.name: name})


def _with(job: StreamingJob, properties: dict[str, str]) -> StreamingJob:
    return replace(job, properties=job.properties | properties)


_PROGRAMS = {"wordcount": _wordcount, "grep": _grep}
