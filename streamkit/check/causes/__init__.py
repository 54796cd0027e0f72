"""Finding out which fault makes two runs differ. A fault is named only if a run that could refute it does not."""

from streamkit.check.causes.combiner import combiner_fault
from streamkit.check.causes.reducers import reducers_fault
from streamkit.check.causes.splits import splits_fault
from streamkit.check.causes.values import values_fault
from streamkit.check.sample import Line, shrink
from streamkit.check.trial import Setup, Trials, Variation


def fault_of(trials: Trials, variation: Variation, shrunk: list[Line] | None) -> tuple[str, str]:
    """Return a key of FAULTS, and a detail for its text. `shrunk` is the smallest input that shows the fault."""
    liberty, base, varied = variation.liberty, variation.one, variation.other
    if liberty == "rerun":
        repeats = all(trials.agree(trials.sampled, setup, setup._replace(repeat=1)) for setup in (base, varied))
        return "hash-order" if repeats else "random", ""
    if liberty == "environment":
        return _environment_fault(trials, base, varied, shrunk)
    if liberty == "values":
        return values_fault(trials, base, varied, shrunk), ""
    if liberty == "per_key":
        return "not-per-key", ""
    if liberty == "combiner":
        return combiner_fault(trials, base, varied), ""
    # The splits, the reducers or both were varied. The splits are to blame if one reducer shows the difference too.
    one_reducer = varied._replace(reducers=1, spare_reducer=False)
    if trials.agree(trials.sampled, base, one_reducer):
        return reducers_fault(trials, one_reducer, varied)
    return splits_fault(trials, base, one_reducer, shrunk)


def _environment_fault(trials: Trials, base: Setup, bare: Setup, shrunk: list[Line] | None) -> tuple[str, str]:
    def matter(names: list[str]) -> bool:
        return not trials.agree(shrunk, base, base._replace(unset=tuple(names)))

    if not trials.agree(shrunk, base, base._replace(c_locale=True)):
        return "locale", ""
    names = shrink(list(bare.unset), matter, 6)
    return ("variable", " or ".join(names)) if len(names) <= 3 and matter(names) else ("unknown", "")
