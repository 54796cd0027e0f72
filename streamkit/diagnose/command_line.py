"""Warnings about command lines on which Hadoop silently does something other than what was meant."""

import os
import re
from collections.abc import Callable

from streamkit.diagnose.observations import COMBINER_KEYS, MISSING_FIELD
from streamkit.events import Listener
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import FlagValues
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.hadoop.streaming import StreamingJob

_KEY_FIELDS = "stream.num.map.output.key.fields"


def warn_of_flags(flags: FlagValues, listener: Listener) -> None:
    for flag in ("files", "archives"):
        if len(flags[flag]) > 1:
            listener.warning(f"Hadoop reads only the first -{flag}: write -{flag} {','.join(flags[flag])}.")


def warn_of_job(job: StreamingJob, listener: Listener) -> None:
    for value in job.variables:
        if not all("=" in word for word in value.split(" ")) and " " in value:
            name = value.partition("=")[0]
            listener.warning(f"Hadoop cuts the -cmdenv value of {name} at its first space: pass it as -D '{name}=...'.")
    for advice in filter(None, map(shell_advice, job.commands.values())):
        listener.warning(advice)
    if job.reducers:
        _warn_of_keys(job, listener.warning)


def shell_advice(command: str) -> str | None:
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|-[dFst] \S|^tr .*""", "_", command)
    if operator := re.search(r" (\|\|?|&&|[12]?>>?|<) ", unquoted):
        return f"Hadoop uses no shell, so the {operator[1]} in `{command}` is a plain argument: write \"sh -c '...'\"."
    return None


def _warn_of_keys(job: StreamingJob, warn: Callable[..., None]) -> None:
    conf = job.conf
    sorts, partitions = (
        conf.comparator in classes.KEY_FIELD_COMPARATORS,
        conf.partitioner == classes.KEY_FIELD_PARTITIONER,
    )
    if conf.sort_options and not sorts:
        warn(f"{Conf.sort_options} does nothing without -D {Conf.comparator}={classes.KEY_FIELD_COMPARATOR}.")
    for name in (Conf.partition_options, Conf.partition_fields):
        if name in conf and not partitions:
            warn(f"{name} does nothing without -partitioner {classes.KEY_FIELD_PARTITIONER}.")
    if sorts:
        _warn_of_options(job, Conf.sort_options, conf.sort_options, warn)
    if partitions and job.reducers > 1:
        _warn_of_options(job, Conf.partition_options, conf.partition_options, warn)
    printed = conf.stream("map", "output")
    combiner_fields = "stream.num.reduce.output.key.fields"
    if job.combiner and printed.key_fields > 1 and not printed.is_key_only and combiner_fields not in conf:
        fix = f"add -D {combiner_fields}={printed.key_fields}"
        warn(
            f"Hadoop cuts the combiner's output after one field, which loses the rest of the key: {fix}.", COMBINER_KEYS
        )


def _warn_of_options(job: StreamingJob, name: str, options: str, warn: Callable[..., None]) -> None:
    specs, ignored = parse_key_options(options)
    for word in ignored:
        fix = f"use -D {Conf.key_separator}" if word.startswith("-t") else "it has -k, -n and -r"
        warn(f"Hadoop ignores {word} in {name}: {'write -nr' if word == '-rn' else fix}.")
    printed = job.conf.stream("map", "output")
    if printed.is_key_only or not classes.is_script(job.mapper):
        return
    needed = max((max(spec.first_field, spec.last_field) for spec in specs), default=0)
    names_fields = any(spec.last_field or spec.first_field > 1 for spec in specs)
    if printed.separator == job.conf.key_separator:
        if needed > printed.key_fields:
            warn(f"{name} names field {needed}, which is beyond the key: add -D {_KEY_FIELDS}={needed}.", MISSING_FIELD)
    elif Conf.key_separator not in job.conf and printed.key_fields > 1 and names_fields:
        fix = f"add -D '{Conf.key_separator}={os.fsdecode(printed.separator)}'"
        warn(f"{name} still cuts the key at tabs: {fix}.", MISSING_FIELD)
