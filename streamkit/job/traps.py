"""Command lines on which Hadoop silently does something other than what was meant."""

import re
from collections.abc import Iterator

from streamkit.job import classes
from streamkit.job.keyspec import COMPARATOR, KEY_SEPARATOR, PARTITION_OPTIONS, SORT_OPTIONS, parse_key_options
from streamkit.job.streaming import StreamingJob

COMBINER_KEYS = "combiner keys"  # topics that the runner may also find from the records
MISSING_FIELD = "missing field"

_KEY_FIELDS = "stream.num.map.output.key.fields"

Trap = tuple[str, str]  # one line with the fix, and a topic or nothing


def traps_of(job: StreamingJob) -> Iterator[Trap]:
    for flag in ("files", "archives"):
        if len(job.flags[flag]) > 1:
            yield f"Hadoop reads only the first -{flag}: write -{flag} {','.join(job.flags[flag])}.", ""
    for value in job.flags["cmdenv"]:
        if not all("=" in word for word in value.split(" ")) and " " in value:
            name = value.partition("=")[0]
            yield f"Hadoop cuts the -cmdenv value of {name} at its first space: pass it as -D '{name}=...'.", ""
    for command in filter(None, (job.mapper, job.combiner, job.reducer)):
        if advice := shell_advice(command):
            yield advice, ""
    if job.reducers:
        yield from _key_traps(job)


def shell_advice(command: str) -> str | None:
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|-[dFst] \S|^tr .*""", "_", command)
    if operator := re.search(r" (\|\|?|&&|[12]?>>?|<) ", unquoted):
        return f"Hadoop uses no shell, so the {operator[1]} in `{command}` is a plain argument: write \"sh -c '...'\"."
    return None


def _key_traps(job: StreamingJob) -> Iterator[Trap]:
    conf = job.conf
    sorts = conf.get_class(COMPARATOR) in classes.KEY_FIELD_COMPARATORS
    partitions = conf.get_class("mapred.partitioner.class") == classes.KEY_FIELD_PARTITIONER
    if SORT_OPTIONS in conf and not sorts:
        yield f"{SORT_OPTIONS} does nothing without -D {COMPARATOR}={classes.KEY_FIELD_COMPARATOR}.", ""
    for name in (PARTITION_OPTIONS, "num.key.fields.for.partition"):
        if name in conf and not partitions:
            yield f"{name} does nothing without -partitioner {classes.KEY_FIELD_PARTITIONER}.", ""
    if sorts:
        yield from _option_traps(job, SORT_OPTIONS)
    if partitions and job.reducers > 1:
        yield from _option_traps(job, PARTITION_OPTIONS)
    fields = conf.get_int(_KEY_FIELDS, 1)
    if job.combiner and fields > 1 and not _is_whole_line(job) and "stream.num.reduce.output.key.fields" not in conf:
        advice = f"add -D stream.num.reduce.output.key.fields={fields}"
        yield (
            f"Hadoop cuts the combiner's output after one field, which loses the rest of the key: {advice}.",
            COMBINER_KEYS,
        )


def _option_traps(job: StreamingJob, name: str) -> Iterator[Trap]:
    conf = job.conf
    specs, ignored = parse_key_options(conf.get(name, ""))
    for word in ignored:
        fix = (
            "write -nr" if word == "-rn" else f"use -D {KEY_SEPARATOR}" if word[:2] == "-t" else "it has -k, -n and -r"
        )
        yield f"Hadoop ignores {word} in {name}: {fix}.", ""
    if _is_whole_line(job) or not job.mapper or classes.is_class_name(job.mapper):
        return
    fields = max(conf.get_int(_KEY_FIELDS, 1), 1)
    needed = max((max(spec.first_field, spec.last_field) for spec in specs), default=0)
    separator = conf.get("stream.map.output.field.separator", "\t")
    if separator == conf.get(KEY_SEPARATOR, "\t"):
        if needed > fields:
            yield f"{name} names field {needed}, which is beyond the key: add -D {_KEY_FIELDS}={needed}.", MISSING_FIELD
    elif KEY_SEPARATOR not in conf and fields > 1 and any(spec.last_field or spec.first_field > 1 for spec in specs):
        yield f"{name} still cuts the key at tabs: add -D '{KEY_SEPARATOR}={separator}'.", MISSING_FIELD


def _is_whole_line(job: StreamingJob) -> bool:
    return job.conf.get("stream.map.output", "").lower() == "keyonlytext"
