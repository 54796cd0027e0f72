"""TotalOrderPartitioner."""

import os

import numpy as np

from streamkit.columns.strings import Ints, Spans, stack
from streamkit.columns.writables import Writable
from streamkit.errors import DataError
from streamkit.formats.base import Reading
from streamkit.formats.sequence.reader import read_sequence_file
from streamkit.formats.splits import Split
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import SCHEME, local_path
from streamkit.hadoop.streaming import StreamingJob
from streamkit.shuffle.partition import Partitioner
from streamkit.shuffle.sort import sort_keys
from streamkit.storage import stand_in
from streamkit.storage.inputs import located
from streamkit.storage.local import local_file


def total_order_partitioner(job: StreamingJob, key_type: Writable) -> Partitioner:
    """Return a partitioner that counts the cut points at or below each key, in the natural order of its class."""

    def in_order(keys: Spans) -> Spans:
        return key_type.sort_keys(keys).spans if key_type.sort_keys else keys

    path = _cut_points_file(job)
    cuts = in_order(_read_cut_points(path, job, key_type))
    if cuts.size != job.reducers - 1:
        raise DataError(f"{job.reducers} reducers need {job.reducers - 1} cut points, but {path} has {cuts.size}.")
    order, is_new = sort_keys(cuts)
    if not is_new.all() or (order != np.arange(cuts.size)).any():
        raise DataError(f"The cut points in {path} must increase strictly, in the order of their class.")

    def partition(keys: Spans, partitions: int) -> Ints:
        order = sort_keys(stack([cuts, in_order(keys)]).spans).order
        below = np.empty(len(order), np.int32)
        below[order] = np.cumsum(order < cuts.size)
        return np.minimum(below[cuts.size :], partitions - 1)

    return partition


def _cut_points_file(job: StreamingJob) -> str:
    path = job.conf.cut_points
    path = next((entry.path for entry in job.files if entry.name == path), None) or _located(path, job.conf)
    if not os.path.isfile(path):
        raise DataError(
            f"TotalOrderPartitioner finds no cut points at {path}. Name their SequenceFile with "
            "-D mapreduce.totalorderpartitioner.path=FILE, or let a job folder sample them with total_order = true."
        )
    return path


def _located(path: str, conf: Conf) -> str:
    is_in_stand_in = conf.file_system.startswith("hdfs:") and not SCHEME.match(path)
    return stand_in.on_disk(path) if is_in_stand_in else local_path(located(path))


def _read_cut_points(path: str, job: StreamingJob, key_type: Writable) -> Spans:
    file = local_file(path)
    columns = [Spans.repeated(b"", 0)]
    for records in read_sequence_file(Split(file, 0, file.size), Reading(job.conf)):
        pairs = records.pairs()
        pairs.require("TotalOrderPartitioner's file", key=key_type)
        columns.append(pairs.keys)
    return stack(columns).spans
