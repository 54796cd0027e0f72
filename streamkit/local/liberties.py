"""Choices that Hadoop may make in any way, and that the runner makes in one way unless told otherwise."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from streamkit.formats.listing import InputFile
from streamkit.formats.splits import Split
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.strings import Ints

ValueOrder = Literal["backwards", "forwards", "shuffled"]


class Liberties(NamedTuple):
    splits: Callable[[list[InputFile]], list[Split]] | None = None  # in map order
    values: ValueOrder = "backwards"
    combiner_runs: int = 1
    spare_reducers: int = 0  # of the job's reducers, how many get no key
    environment: Mapping[str, str] | None = None  # in place of the caller's
    seed: int = 0
    is_trial: bool = False  # a failure is expected to be possible, so it is not examined

    def arranged(self, batch: Batch) -> Batch:
        return batch if self.values == "backwards" else batch.take(self.emission_order(batch.size))

    def emission_order(self, count: int) -> Ints:
        """The order in which to emit records or runs, given that the shuffle will reverse it."""
        if self.values == "shuffled":
            return np.random.default_rng(self.seed).permutation(count)
        return np.arange(count)[:: 1 if self.values == "backwards" else -1]
