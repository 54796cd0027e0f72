"""Finding the command lines and the input files on which Hadoop silently does other than what was meant."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from streamkit.diagnose.near_misses import meant_property
from streamkit.diagnose.observations import COMBINER_KEYS, MISSING_FIELD, refuse_loss
from streamkit.errors import DataError
from streamkit.events import Failure, Listener, Observe
from streamkit.formats.codecs.table import BZIP2, codec_of, is_splittable
from streamkit.formats.signatures import AVRO, HEAD_SIZE, SEQUENCE, TABLE_FORMATS, TAIL_SIZE, avro_skips, kind_of
from streamkit.formats.splits import Split, open_source
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import read_flags
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.hadoop.pasted import paste_fault
from streamkit.hadoop.paths import is_remote
from streamkit.hadoop.streaming import StreamingJob
from streamkit.hadoop.wording import setting
from streamkit.storage.files import InputFile
from streamkit.storage.inputs import input_patterns
from streamkit.storage.listing import list_inputs
from streamkit.units import MIB

_KEY_FIELDS = "stream.num.map.output.key.fields"
_IGNORE_KEY = "stream.map.input.ignoreKey"
_HUGE = 32 * MIB
_LOOKS_AT_ONCE = 16
_MOST_DECOMPRESSED = 20  # A look inside a bzip2 file costs a whole block.


def warn_of_flags(arguments: Sequence[str], listener: Listener) -> None:
    flags = read_flags(arguments)
    # An input that pasting has spoilt is explained when it is not found.
    if fault := paste_fault([word for word in arguments if word not in flags["input"]]):
        listener.warning(fault)
    for definition in flags["D"]:
        if "=" not in definition:
            listener.warning(f"Hadoop ignores -D {definition}, which has no value: write -D NAME=VALUE.")
    for flag in ("files", "archives"):
        if len(flags[flag]) > 1:
            listener.warning(f"Hadoop reads only the first -{flag}: write -{flag} {','.join(flags[flag])}.")


def warn_of_job(job: StreamingJob, listener: Listener, is_step: bool = False) -> None:
    """`is_step` says that the job comes from a folder, and not from a command line."""
    for value in job.variables:
        if not all("=" in word for word in value.split(" ")) and " " in value:
            name = value.partition("=")[0]
            listener.warning(f"Hadoop cuts the -cmdenv value of {name} at its first space: pass it as -D '{name}=...'.")
    for advice in filter(None, map(shell_advice, job.commands.values())):
        listener.warning(advice)
    for name in job.properties:
        if (meant := meant_property(name)) and (is_step or meant not in job.properties):
            listener.warning(f"Hadoop has no property {name}, and ignores it. Did you mean {meant}?")
    _warn_of_offsets(job, listener.warning)
    if job.reducers:
        _warn_of_keys(job, listener.warning, is_step)


def _warn_of_offsets(job: StreamingJob, warn: Callable[..., None]) -> None:
    has_offsets = job.input_format in (classes.N_LINES_INPUT, classes.COMBINE_INPUT)
    is_chosen = _IGNORE_KEY in job.conf or job.conf.stream("map", "input").is_key_only
    if has_offsets and classes.is_script(job.mapper) and not is_chosen:
        warn(
            f"With {job.input_format.rpartition('.')[2]}, the mapper gets a byte offset and a tab before each line: "
            f"add {setting(_IGNORE_KEY, 'true')} for the line alone, or set it to false to keep the offsets."
        )


def advice_on_aggregate(failure: Failure) -> str:
    if (failure.reason, failure.command.lower()) == ("start", "aggregate") and failure.role != "reducer":
        return "Hadoop knows `aggregate` only as the reducer, where it combines too: name it there, and nowhere else."
    return ""


def mention_added_tab(job: StreamingJob, failure: Failure | None, observe: Observe) -> None:
    """Call this if no line of the mapper had a value, and the reducer has failed or has printed nothing."""
    stdin, printed = job.conf.stream("reduce", "input"), job.conf.stream("map", "output")
    is_plain = (stdin.separator, printed.separator, printed.key_fields) == (b"\t", b"\t", 1) and not stdin.is_key_only
    has_other_cause = failure and (
        failure.reason != "exit" or failure.is_certain or (failure.advice and failure.stderr)
    )
    if is_plain and classes.is_script(job.reducer) and not job.combiner and not has_other_cause:
        outcome = "failed" if failure else "printed nothing"
        observe("added tab", outcome=outcome, fix=setting("stream.reduce.input", "keyonlytext"))


def shell_advice(command: str) -> str | None:
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|-[dFst] \S|^tr .*""", "_", command)
    if operator := re.search(r" (\|\|?|&&|[12]?>>?|<) ", unquoted):
        return f"Hadoop uses no shell, so the {operator[1]} in `{command}` is a plain argument: write \"sh -c '...'\"."
    return None


def _warn_of_keys(job: StreamingJob, warn: Callable[..., None], is_step: bool) -> None:
    conf = job.conf
    sorts = conf.comparator in classes.KEY_FIELD_COMPARATORS
    partitions = conf.partitioner == classes.KEY_FIELD_PARTITIONER
    if conf.sort_options and not sorts:
        warn(f"{Conf.sort_options} does nothing without {setting(Conf.comparator, classes.KEY_FIELD_COMPARATOR)}.")
    for name in (Conf.partition_options, Conf.partition_fields):
        if name in conf and not partitions:
            needed = "`partition` in job.toml" if is_step else f"-partitioner {classes.KEY_FIELD_PARTITIONER}"
            warn(f"{name} does nothing without {needed}.")
    if sorts:
        _warn_of_options(job, Conf.sort_options, conf.sort_options, warn)
    if partitions and job.reducers > 1:
        _warn_of_options(job, Conf.partition_options, conf.partition_options, warn)
    printed = conf.stream("map", "output")
    combiner_fields = "stream.num.reduce.output.key.fields"
    if job.combiner and printed.key_fields > 1 and not printed.is_key_only and combiner_fields not in conf:
        fix = f"add {setting(combiner_fields, printed.key_fields)}"
        warn(
            f"Hadoop cuts the combiner's output after one field, which loses the rest of the key: {fix}.", COMBINER_KEYS
        )


def _warn_of_options(job: StreamingJob, name: str, options: str, warn: Callable[..., None]) -> None:
    specs, ignored = parse_key_options(options)
    for word in ignored:
        fix = (
            f"use {setting(Conf.key_separator, word[2:] or 'TEXT')}"
            if word.startswith("-t")
            else "it has -k, -n and -r"
        )
        warn(f"Hadoop ignores {word} in {name}: {'write -nr' if word == '-rn' else fix}.")
    printed = job.conf.stream("map", "output")
    if printed.is_key_only or not classes.is_script(job.mapper):
        return
    needed = max((max(spec.first_field, spec.last_field) for spec in specs), default=0)
    names_fields = any(spec.last_field or spec.first_field > 1 for spec in specs)
    if printed.separator == job.conf.key_separator:
        if needed > printed.key_fields:
            warn(
                f"{name} names field {needed}, which is beyond the key: add {setting(_KEY_FIELDS, needed)}.",
                MISSING_FIELD,
            )
    elif Conf.key_separator not in job.conf and printed.key_fields > 1 and names_fields:
        fix = f"add {setting(Conf.key_separator, os.fsdecode(printed.separator))}"
        warn(f"{name} still cuts the key at tabs: {fix}.", MISSING_FIELD)


def inspect_sizes(files: list[InputFile], workers: int, observe: Observe) -> None:
    fair_share = sum(file.size for file in files) / workers
    for file in files:
        if file.size > max(_HUGE, fair_share) and not is_splittable(file.path):
            observe("unsplittable", path=file.path)


def inspect_contents(files: list[InputFile], conf: Conf, observe: Observe) -> None:
    """Judge each file by its first and last bytes."""
    if conf.input_format == classes.AVRO_INPUT:
        for file in (file for file in files if avro_skips(file.path, conf)):
            observe("skipped Avro", path=file.path)
    elif "SequenceFile" not in conf.input_format and conf.input_format not in (
        classes.TABLE_INPUT,
        classes.FILES_INPUT,
    ):
        unopened = set([file.path for file in files if codec_of(file.path) is BZIP2][_MOST_DECOMPRESSED:])

        def inspect(file: InputFile) -> None:
            _inspect_text(file, conf, observe, may_decompress=file.path not in unopened)

        # Each look at a store waits for its server, so many go side by side.
        with ThreadPoolExecutor(_LOOKS_AT_ONCE) as threads:
            list((threads.map if any(is_remote(file.path) for file in files) else map)(inspect, files))


def _inspect_text(file: InputFile, conf: Conf, observe: Observe, may_decompress: bool) -> None:
    codec = codec_of(file.path)
    with file.opened() as raw:
        head, tail = raw.read(HEAD_SIZE), b""
        if file.size > HEAD_SIZE and not codec:
            raw.seek(file.size - TAIL_SIZE)
            tail = raw.read(TAIL_SIZE)
    if head and not file.size:
        observe("size 0", path=file.path)
    if codec and conf.input_format == classes.STREAM_INPUT and conf.record_reader == classes.XML_READER:
        observe("compressed XML", path=file.path)
    if codec is BZIP2 and head and not head.startswith(b"BZh"):
        observe("not bzip2", path=file.path)
    elif codec:
        head = _decompressed_head(file) if may_decompress else b""
    content = kind_of(head, tail)
    if content in TABLE_FORMATS and not codec:
        observe("table", path=file.path, content=content, input_format=TABLE_FORMATS[content])
    elif content:
        binary = "container" if content in (SEQUENCE, AVRO) else "not text"
        observe("wide text" if content.startswith("UTF") else binary, path=file.path, content=content)


def _decompressed_head(file: InputFile) -> bytes:
    head = bytearray(HEAD_SIZE)
    try:
        with open_source(Split(file, 0, min(file.size, HEAD_SIZE)), codec_of(file.path)) as source:
            return bytes(head[: source.read_into(memoryview(head))])
    except DataError:
        return b""  # The map that reads the file will name the fault.


def readable_inputs(names: Sequence[str], conf: Conf, spool: Path | None) -> tuple[list[str], list[InputFile]]:
    """Return the patterns and the files of a job folder's input on this machine, unless Hadoop would misread one."""
    patterns = input_patterns(names, spool)
    files = list_inputs(patterns, conf)
    inspect_contents(files, conf, refuse_loss)
    return patterns, files
