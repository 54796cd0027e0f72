"""What a job's properties and classes mean for the records, worked out before anything runs."""

from collections.abc import Callable
from typing import NamedTuple

from streamkit.errors import UsageError
from streamkit.formats.reading import InputFormat, Records
from streamkit.formats.registry import input_format, output_format
from streamkit.formats.text import value_lines
from streamkit.formats.text_output import is_plain
from streamkit.formats.writables import LONG, NULL, TEXT, WRITABLES, Types
from streamkit.formats.writing import OutputFormat
from streamkit.job import classes
from streamkit.job.conf import Conf
from streamkit.job.refusals import refuse_properties
from streamkit.job.streaming import StreamingJob
from streamkit.local.keys import order_of, partitioner_of
from streamkit.shuffle.batch import KEY_ONLY, WHOLE_LINE, Cut
from streamkit.shuffle.collect import Sorting
from streamkit.shuffle.lines import Chunk
from streamkit.shuffle.strings import join


class Plan(NamedTuple):
    input: InputFormat
    mapper_stdin: Callable[[Records], Chunk]
    map_cut: Cut
    map_types: Types  # what the shuffle is declared to hold
    sorting: Sorting
    # Records are held as their next reader wants them, so that the reduce side only has to copy.
    combine_separator: bytes
    reduce_separator: bytes
    reduce_cut: Cut  # for the combiner too
    output: OutputFormat

    @classmethod
    def of(cls, job: StreamingJob, warn: Callable[[str, str], None]) -> "Plan":
        conf = job.conf
        refuse_properties(job)
        map_cut, reduce_cut = _cut(conf, "map"), _cut(conf, "reduce")
        map_types, output_types = _declared_types(job, map_cut, reduce_cut)
        if is_script(job.combiner) and printed_types(reduce_cut) != map_types:
            raise UsageError(
                f"The combiner must print what the mapper does, {map_types.key} and {map_types.value}. So "
                "stream.map.output and stream.reduce.output must both be keyonlytext, or neither."
            )
        output = output_format(conf, output_types)
        copies_to_output = not job.reducer and output.separator is not None and is_plain(map_types)
        held = KEY_ONLY if map_types.value is NULL else output.separator if copies_to_output else b"\t"
        assert held is not None
        separators = (
            _script_separator(conf, map_types) if is_script(each) else held for each in (job.combiner, job.reducer)
        )
        combine_separator, reduce_separator = separators
        reads_lines = is_script(job.combiner) if job.combiner else is_script(job.reducer) or copies_to_output
        order = order_of(conf, map_types.key, warn) if job.reducers else None
        sorting = Sorting(order, partitioner_of(job, map_types.key), job.reducers, coalesce=reads_lines)
        return cls(
            *(input_format(conf), _mapper_stdin(conf), map_cut, map_types, sorting),
            *(combine_separator, reduce_separator, reduce_cut, output),
        )


def is_script(command: str | None) -> bool:
    return command is not None and not classes.is_class_name(command)


def printed_types(cut: Cut) -> Types:
    return Types(TEXT, NULL if cut == WHOLE_LINE else TEXT)


def _is_key_only(conf: Conf, stream: str) -> bool:
    return conf.get(stream, "").lower() == "keyonlytext"


def _cut(conf: Conf, phase: str) -> Cut:
    if _is_key_only(conf, f"stream.{phase}.output"):
        return WHOLE_LINE
    key_fields = conf.get_int(f"stream.num.{phase}.output.key.fields", 1)
    return Cut(conf.get_bytes(f"stream.{phase}.output.field.separator"), min(max(key_fields, 1), 1 << 31))


def _declared_types(job: StreamingJob, map_cut: Cut, reduce_cut: Cut) -> tuple[Types, Types]:
    """Of the map output and of the job's output. A script's override the properties."""
    conf = job.conf

    def configured(prefix: str, default: Types) -> Types:
        names = (conf.get_class(f"{prefix}.{role}.class", kind.name) for role, kind in default._asdict().items())
        return Types(*(classes.look_up(WRITABLES, name, "a key or value") for name in names))

    maps_by_script = is_script(job.mapper) or "stream.map.output" in conf
    if is_script(job.reducer) or "stream.reduce.output" in conf:
        output = printed_types(reduce_cut)
    elif maps_by_script and not job.reducers:
        output = printed_types(map_cut)
    else:
        output = configured("mapreduce.job.output", Types(LONG, TEXT))
    return printed_types(map_cut) if maps_by_script else configured("mapreduce.map.output", output), output


def _script_separator(conf: Conf, types: Types) -> bytes:
    if _is_key_only(conf, "stream.reduce.input"):
        return KEY_ONLY
    # A value that is not there is printed by Java as (null).
    return conf.get_bytes("stream.reduce.input.field.separator") + b"(null)" * (types.value is NULL)


def _mapper_stdin(conf: Conf) -> Callable[[Records], Chunk]:
    if _is_key_only(conf, "stream.map.input"):
        return lambda records: Chunk(join(records.pairs().keys, b"\n").data)
    if conf.get_bool("stream.map.input.ignoreKey", conf.get("mapred.input.format.class") == classes.TEXT_INPUT):
        return value_lines
    separator = conf.get_bytes("stream.map.input.field.separator")

    def with_keys(records: Records) -> Chunk:
        keys, values, _ = records.pairs()
        return Chunk(join(keys, separator, values, b"\n").data)

    return with_keys
