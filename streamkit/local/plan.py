"""What a job's properties and classes mean for the records, worked out before anything runs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from streamkit.errors import LaunchError, Unsupported, UsageError
from streamkit.formats.output import TextOutput
from streamkit.job import classes
from streamkit.job.conf import Conf
from streamkit.job.keyspec import KeySpec, parse_key_options
from streamkit.job.streaming import STREAMS, StreamingJob
from streamkit.shuffle.batch import KEY_ONLY, WHOLE_LINE, Cut
from streamkit.shuffle.collect import Sorting
from streamkit.shuffle.fields import KeyFields
from streamkit.shuffle.order import KeyFieldOrder, Order
from streamkit.shuffle.partition import Partitioner, hash_partitioner, key_field_partitioner
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.strings import Spans, join

MOST_REDUCERS = 10_000

_KEY_SEPARATOR = "mapreduce.map.output.key.field.separator"
_NOT_EMULATED = (
    "mapreduce.input.pathFilter.class",
    "mapred.output.committer.class",
    "stream.io.identifier.resolver.class",
    "mapreduce.map.skip.maxrecords",
    "mapreduce.reduce.skip.maxgroups",
    "textinputformat.record.delimiter",
    "mapreduce.input.linerecordreader.line.maxlength",
)
_NEW_API_OF_MAPS = ("mapreduce.job.inputformat.class", "mapreduce.job.map.class")


class Plan(NamedTuple):
    map_cut: Cut
    reduce_cut: Cut  # for the combiner too
    reduce_separator: bytes  # as the combiner and the reducer read records
    sorting: Sorting
    output: TextOutput
    grouping_keys: Callable[[Pieces], Spans]  # the part of each key that chooses its reducer

    @classmethod
    def of(cls, job: StreamingJob, warn: Callable[[str, str], None]) -> "Plan":
        conf = job.conf
        _refuse_what_is_not_emulated(job)
        map_cut, reduce_cut = _cut(conf, "map"), _cut(conf, "reduce")
        if job.combiner and (map_cut == WHOLE_LINE) != (reduce_cut == WHOLE_LINE):
            raise UsageError(
                "With a combiner, stream.map.output and stream.reduce.output must both be keyonlytext, or neither."
            )
        if _is_key_only(conf, "stream.reduce.input"):
            reduce_separator = KEY_ONLY
        else:
            reduce_separator = conf.get_bytes("stream.reduce.input.field.separator")
            reduce_separator += b"(null)" * (map_cut == WHOLE_LINE)  # how Java prints the value that is not there
        last_cut = reduce_cut if job.reducer else map_cut
        sorting = Sorting(_order(conf, warn) if job.reducers else None, _partitioner(job), job.reducers)
        output = TextOutput(conf, last_cut != WHOLE_LINE)
        return cls(map_cut, reduce_cut, reduce_separator, sorting, output, partial(_grouping_keys, job))


def _refuse_what_is_not_emulated(job: StreamingJob) -> None:
    conf = job.conf
    if job.reducers > MOST_REDUCERS:
        raise UsageError(f"{job.reducers:,} reducers are more than the {MOST_REDUCERS:,} that one machine will run.")
    for name in _NOT_EMULATED:
        if conf.get(name, "0") != "0":
            raise Unsupported(f"The property {name}")
    for name in STREAMS:
        if conf.get(name, "").lower() in ("rawbytes", "typedbytes"):
            raise Unsupported(f"{name}={conf.get(name)}")
    last_phase = ("partitioner", "outputformat", "reduce") if job.reducers else ("outputformat",)
    for name in (*_NEW_API_OF_MAPS, *(f"mapreduce.job.{part}.class" for part in last_phase)):
        if name in conf:
            raise LaunchError(f"Hadoop Streaming refuses {name}, which is of the newer API. Use its own flag instead.")
    classes.look_up({classes.TEXT_INPUT: None}, conf.get_class("mapred.input.format.class"), "the input format")
    classes.look_up({classes.TEXT_OUTPUT: None}, conf.get_class("mapred.output.format.class"), "the output format")
    if job.flags["inputreader"]:
        raise Unsupported("-inputreader")
    if _is_key_only(conf, "stream.map.input") or not conf.get_bool("stream.map.input.ignoreKey", True):
        raise Unsupported("Giving byte offsets to the mapper")
    for command in (job.mapper or classes.IDENTITY_MAPPER, job.combiner or "", job.reducer or ""):
        if classes.is_class_name(command) or command.lower() == "aggregate":
            raise Unsupported(f"The Java class {command}")


def _is_key_only(conf: Conf, stream: str) -> bool:
    return conf.get(stream, "").lower() == "keyonlytext"


def _cut(conf: Conf, phase: str) -> Cut:
    if _is_key_only(conf, f"stream.{phase}.output"):
        return WHOLE_LINE
    key_fields = conf.get_int(f"stream.num.{phase}.output.key.fields", 1)
    return Cut(conf.get_bytes(f"stream.{phase}.output.field.separator"), min(max(key_fields, 1), 1 << 31))


def _order(conf: Conf, warn: Callable[[str, str], None]) -> Order | None:
    text_order = classes.HADOOP + "io.Text$Comparator"
    by_fields = dict.fromkeys(classes.KEY_FIELD_COMPARATORS, True) | {text_order: False}
    classes.look_up(
        by_fields, conf.get_class("mapreduce.job.output.group.comparator.class", text_order), "a comparator"
    )
    name = conf.get_class("mapreduce.job.output.key.comparator.class", text_order)
    if not classes.look_up(by_fields, name, "a comparator"):
        return None
    specs = parse_key_options(conf.get("mapreduce.partition.keycomparator.options", "")).specs
    if specs in ((), (KeySpec(),)):
        return None
    return KeyFieldOrder(specs, conf.get_bytes(_KEY_SEPARATOR), warn)


def _partition_specs(conf: Conf) -> tuple[KeySpec, ...]:
    if "num.key.fields.for.partition" in conf:
        fields = conf.get_int("num.key.fields.for.partition", 0)
        return (KeySpec(last_field=fields),) if fields >= 1 else ()
    return parse_key_options(conf.get("mapreduce.partition.keypartitioner.options", "")).specs


def _key_field_partitioner(conf: Conf) -> Partitioner:
    return key_field_partitioner(_partition_specs(conf), conf.get_bytes(_KEY_SEPARATOR))


def _grouping_keys(job: StreamingJob, pieces: Pieces) -> Spans:
    by_fields = job.conf.get_class("mapred.partitioner.class") == classes.KEY_FIELD_PARTITIONER
    if not by_fields or not (specs := _partition_specs(job.conf)):
        return pieces.keys
    fields = KeyFields(pieces.lines, pieces.key_lengths, job.conf.get_bytes(_KEY_SEPARATOR))
    return join(*(fields.select(spec).spans for spec in specs)).spans


_PARTITIONERS: dict[str, Callable[[Conf], Partitioner]] = {
    classes.HASH_PARTITIONER: lambda _: hash_partitioner,
    classes.KEY_FIELD_PARTITIONER: _key_field_partitioner,
}


def _partitioner(job: StreamingJob) -> Partitioner:
    """With one reducer Hadoop loads the class that -partitioner names, but never reads its options."""
    if job.reducers <= 1 and not job.flags["partitioner"]:
        return hash_partitioner
    name = job.conf.get_class("mapred.partitioner.class", classes.HASH_PARTITIONER)
    make = classes.look_up(_PARTITIONERS, name, "a partitioner")
    return make(job.conf) if job.reducers > 1 else hash_partitioner
