"""The order and the partitioner that a job's classes and properties choose."""

from streamkit.columns.delimiters import KeyFields
from streamkit.columns.strings import Spans, Strings, join
from streamkit.columns.writables import LONG, TEXT, Writable
from streamkit.errors import UsageError
from streamkit.events import Observe
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.keyspec import KeySpec, parse_key_options
from streamkit.hadoop.streaming import StreamingJob
from streamkit.shuffle.order import KeyFieldOrder, Order
from streamkit.shuffle.partition import Partitioner, assign, key_field_partitioner
from streamkit.shuffle.runs import Pieces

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
