"""The pairs of runs that must agree for a step to be sound."""

from collections.abc import Iterator
from typing import NamedTuple

from streamkit.check.trial import GROUPINGS, SMALL_SPLITS, Setup, dispensable_variables, has_fixed_splits
from streamkit.job.streaming import StreamingJob


class Variation(NamedTuple):
    liberty: str
    one: Setup
    other: Setup
    labels: tuple[str, str]


def variations(job: StreamingJob, base: Setup, has_one_reducer: bool) -> Iterator[Variation]:
    """Each changes one thing, so that a difference has one cause."""
    for seed in (2, 3):
        yield Variation("rerun", base, base._replace(hash_seed=seed), ("first run", "second run"))
    bare = base._replace(c_locale=True, unset=dispensable_variables())
    yield Variation("environment", base, bare, ("your environment", "bare, in the C locale"))
    if job.reducers:
        for order in ("forwards", "shuffled"):
            yield Variation("values", base, base._replace(values=order), ("values backwards", f"values {order}"))
    if not has_fixed_splits(job):
        yield Variation("splits", base, base._replace(cuts=SMALL_SPLITS), ("one split", "small splits"))
        yield Variation("splits", base, base._replace(empty_split=True), ("one split", "and an empty one"))
    if job.reducers and not has_one_reducer:
        for count in (2, 5):
            yield Variation("reducers", base, base._replace(reducers=count), ("1 reducer", f"{count} reducers"))
        yield Variation("reducers", base, base._replace(spare_reducer=True), ("1 reducer", "and an idle one"))
    if job.combiner:
        for runs, cuts in ((1, ()), *((1, cuts) for cuts in GROUPINGS), (2, SMALL_SPLITS)):
            without = Setup(cuts)
            label = f"combiner {'once' if runs == 1 else 'twice'}" + ", several splits" * bool(cuts)
            yield Variation("combiner", without, without._replace(combiner_runs=runs), ("no combiner", label))
