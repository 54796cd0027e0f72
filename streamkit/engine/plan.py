"""What a job's properties and classes mean for its records, worked out before anything runs."""

from collections.abc import Callable
from typing import NamedTuple

from streamkit.columns.delimiters import KeyFields
from streamkit.columns.records import KEY_ONLY, WHOLE_LINE, Batch, KeySplit
from streamkit.columns.strings import Bytes, Ints, Spans, Strings, join
from streamkit.columns.writables import LONG, NULL, TEXT, WRITABLES, Types, Writable
from streamkit.errors import DataError, UsageError
from streamkit.events import Observe
from streamkit.formats.base import InputFormat, OutputFormat, Reading, Records, input_format, output_format
from streamkit.formats.text import is_plain, value_lines
from streamkit.hadoop import classes
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.keyspec import KeySpec, parse_key_options
from streamkit.hadoop.streaming import StreamingJob
from streamkit.hadoop.wording import setting
from streamkit.shuffle.collect import Sorting
from streamkit.shuffle.order import KeyFieldOrder, Order
from streamkit.shuffle.partition import Partitioner, assign, key_field_partitioner
from streamkit.shuffle.runs import Pieces


class Plan(NamedTuple):
    job: StreamingJob
    input: InputFormat
    reading: Reading
    mapper_stdin: Callable[[Records], Bytes]
    map_key_split: KeySplit
    map_types: Types  # what the shuffle is declared to hold
    sorting: Sorting
    # Records are held as their next reader wants them, so that the reduce side only has to copy.
    combine_separator: bytes
    reduce_separator: bytes
    reduce_key_split: KeySplit  # for the combiner too
    output: OutputFormat
    observe: Observe
    # Hadoop may take these two liberties, and `check` does.
    combiner_runs: int = 1
    emission_order: Callable[[int], Ints] | None = None  # of that many records or maps

    def require_map_types(self, batch: Batch, role: str) -> None:
        (key, value), declared = batch.types, self.map_types
        if batch.types != declared:
            raise DataError(
                f"The {role} gives {key} and {value}, where Hadoop expects {declared.key} and {declared.value}: add "
                f"{setting('mapreduce.map.output.key.class', key.name)} "
                f"{setting('mapreduce.map.output.value.class', value.name)}, or use `cat` as the mapper."
            )


def make_plan(job: StreamingJob, max_record: int, observe: Observe) -> Plan:
    conf = job.conf
    map_key_split, reduce_key_split = _key_split(conf, "map"), _key_split(conf, "reduce")
    map_types, output_types = _declared_types(job, map_key_split.types, reduce_key_split.types)
    if is_script(job.combiner) and reduce_key_split.types != map_types:
        raise UsageError(
            f"The combiner must print what the mapper does, {map_types.key} and {map_types.value}. So "
            "stream.map.output and stream.reduce.output must both be keyonlytext, or neither."
        )
    output = output_format(conf, output_types)
    # With no reducer, lines can go from the merge straight into a text part.
    copied_with = output.separator if not job.reducer and is_plain(map_types) else None
    held = KEY_ONLY if map_types.value is NULL else copied_with or b"\t"
    # Only a reader of lines can take many records of one key as one piece.
    reads_lines = is_script(job.combiner) if job.combiner else is_script(job.reducer) or copied_with is not None
    order = order_of(conf, map_types.key, observe) if job.reducers else None
    return Plan(
        job,
        input_format(conf),
        Reading(conf, max_record, observe),
        _mapper_stdin(conf),
        map_key_split,
        map_types,
        Sorting(order, partitioner_of(job, map_types.key), job.reducers, coalesce=reads_lines),
        _script_separator(conf, map_types) if is_script(job.combiner) else held,
        _script_separator(conf, map_types) if is_script(job.reducer) else held,
        reduce_key_split,
        output,
        observe,
    )


def _key_split(conf: Conf, phase: str) -> KeySplit:
    printed = conf.stream(phase, "output")
    return WHOLE_LINE if printed.is_key_only else KeySplit(printed.separator, printed.key_fields)


def _declared_types(job: StreamingJob, mapper_prints: Types, reducer_prints: Types) -> tuple[Types, Types]:
    """Return the types of the map output and of the job's output. What a script prints overrides the properties."""
    conf = job.conf

    def configured(stage: str, default: Types) -> Types:
        names = (conf.declared_class(stage, role) or kind.name for role, kind in default._asdict().items())
        return Types(*(classes.look_up(WRITABLES, name, "a key or value") for name in names))

    maps_by_script = is_script(job.mapper) or conf.stream("map", "output").is_set
    if is_script(job.reducer) or conf.stream("reduce", "output").is_set:
        output = reducer_prints
    elif maps_by_script and not job.reducers:
        output = mapper_prints
    else:
        output = configured("job", Types(LONG, TEXT))
    return mapper_prints if maps_by_script else configured("map", output), output


def _script_separator(conf: Conf, types: Types) -> bytes:
    stdin = conf.stream("reduce", "input")
    if stdin.is_key_only:
        return KEY_ONLY
    return stdin.separator + b"(null)" if types.value is NULL else stdin.separator  # Java prints an absent value so.


def _mapper_stdin(conf: Conf) -> Callable[[Records], Bytes]:
    stdin = conf.stream("map", "input")

    def with_keys(records: Records) -> Bytes:
        keys, values, _ = records.pairs()
        return (join(keys, b"\n") if stdin.is_key_only else join(keys, stdin.separator, values, b"\n")).data

    return with_keys if stdin.is_key_only or conf.mapper_reads_keys else value_lines


_DECREASING = LONG.name + "$DecreasingComparator"
# Each comparator takes keys of one class.
_COMPARATORS = dict.fromkeys(classes.KEY_FIELD_COMPARATORS, TEXT) | {
    TEXT.name + "$Comparator": TEXT,
    LONG.name + "$Comparator": LONG,
    _DECREASING: LONG,
}


def order_of(conf: Conf, key_type: Writable, observe: Observe) -> Order | None:
    # Streaming groups only keys that are the same to the byte, whatever the group comparator.
    group, name = conf.group_comparator, conf.comparator
    for comparator in filter(None, (group, name)):
        if classes.look_up(_COMPARATORS, comparator, "a comparator") is not key_type:
            raise UsageError(f"{comparator} compares {_COMPARATORS[comparator]} keys, but these are {key_type}.")
    if name in classes.KEY_FIELD_COMPARATORS:
        specs = parse_key_options(conf.sort_options).specs
        return None if specs in ((), (KeySpec(),)) else KeyFieldOrder(specs, conf.key_separator, observe)
    if not (sort_keys := key_type.sort_keys):
        return None
    if name == _DECREASING:
        return lambda batch: _inverted(sort_keys(batch.keys))
    return lambda batch: sort_keys(batch.keys)


def _inverted(keys: Strings) -> Strings:
    return Strings(~keys.data, keys.offsets)


def _by_hash(job: StreamingJob, key_type: Writable) -> Partitioner:
    return lambda keys, partitions: assign(key_type.hashes(keys), partitions)


def _by_key_fields(job: StreamingJob, key_type: Writable) -> Partitioner:
    of_text = key_field_partitioner(_partition_specs(job.conf), job.conf.key_separator)
    return lambda keys, partitions: of_text(key_type.as_text(keys), partitions)


def _by_cut_points(job: StreamingJob, key_type: Writable) -> Partitioner:
    from streamkit.engine.builtin.total_order import total_order_partitioner

    return total_order_partitioner(job, key_type)


PARTITIONERS = {
    classes.HASH_PARTITIONER: _by_hash,
    classes.KEY_FIELD_PARTITIONER: _by_key_fields,
    classes.TOTAL_ORDER_PARTITIONER: _by_cut_points,
}


def partitioner_of(job: StreamingJob, key_type: Writable) -> Partitioner:
    """Return the job's partitioner. With one reducer, Hadoop loads its class but never reads its options."""
    name = job.conf.partitioner
    if job.reducers > 1 or job.partitioner:
        classes.look_up(PARTITIONERS, name, "a partitioner")
    return (PARTITIONERS[name] if job.reducers > 1 else _by_hash)(job, key_type)


def grouping_keys(conf: Conf, pieces: Pieces) -> Spans:
    """Return the part of each key that chooses its reducer."""
    by_fields = conf.partitioner == classes.KEY_FIELD_PARTITIONER
    if not by_fields or not (specs := _partition_specs(conf)):
        return pieces.keys
    fields = KeyFields(pieces.lines, pieces.key_lengths, conf.key_separator)
    return join(*(fields.select(spec).spans for spec in specs)).spans


def _partition_specs(conf: Conf) -> tuple[KeySpec, ...]:
    if Conf.partition_fields in conf:
        return (KeySpec(last_field=conf.partition_fields),) if conf.partition_fields >= 1 else ()
    return parse_key_options(conf.partition_options).specs
