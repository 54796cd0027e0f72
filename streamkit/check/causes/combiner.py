"""Why a step's result changes when its combiner runs."""

from streamkit.check.trial import GROUPINGS, Setup, Trials


def combiner_fault(trials: Trials, base: Setup, varied: Setup) -> str:
    regroupings = (Setup(cuts, combiner_runs=1) for cuts in GROUPINGS)
    setups = base, varied, Setup(combiner_runs=1), Setup(combiner_runs=2), *regroupings
    without, combined, once, twice, *regrouped = trials.run_all(trials.sampled, *setups)
    if once.combiner_changed_keys or combined.combiner_changed_keys:
        return "combiner-keys"
    if without.failure:
        return "needs-combiner"
    if combined.failure:
        is_read_again = not once.failure and varied.combiner_runs == 2
        return "combiner-format" if combined.failure.role == "reducer" or is_read_again else "unknown"
    ignores_grouping = all(map(once.agrees_with, regrouped))
    if trials.job.combiner != trials.job.reducer and ignores_grouping and not without.agrees_with(once):
        return "needs-combiner"
    return (
        "unknown" if ignores_grouping and once.agrees_with(twice) and once.agrees_with(combined) else "combiner-result"
    )
