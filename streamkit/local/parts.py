"""Writing an attempt's part file."""

import itertools
import os
from collections import deque
from collections.abc import Iterator

from streamkit.errors import naming
from streamkit.formats.writing import Written
from streamkit.job import classes
from streamkit.job.counters import BYTES_WRITTEN, Counters, Key
from streamkit.local.attempt import Attempt
from streamkit.local.context import Context


def write_part(context: Context, attempt: Attempt, written: Iterator[Written]) -> None:
    name = context.job.conf.get_class("mapred.output.format.class")
    if name == classes.NULL_OUTPUT:
        deque(written, maxlen=0)
        return
    first = list(itertools.islice(written, 1))
    if not first and (context.job.flags["lazyOutput"] or name == classes.MULTIPLE_TEXT_OUTPUT):
        return
    folder, output = context.staging.attempt_folder(attempt.id), context.plan.output
    os.makedirs(folder, exist_ok=True)
    path = f"{folder}/part-{attempt.task.number:05d}{output.suffix}"
    block_map = context.budget.block_map(context.job.reducers or context.settings.workers)
    with naming(path):
        output.write(path, itertools.chain(first, written), block_map)
    attempt.counters.add(BYTES_WRITTEN, os.path.getsize(path))


def counted(written: Iterator[Written], counters: Counters, key: Key) -> Iterator[Written]:
    for each in written:
        counters.add(key, each.batch.size)
        yield each
