"""Running a script on small samples before a step relies on it, with nothing of those runs kept."""

import time
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from streamkit.columns.strings import as_bytes
from streamkit.events import Failure
from streamkit.hadoop.counters import Key
from streamkit.local.scheduler import Policy, Scheduler
from streamkit.process.attempt import Attempt, AttemptFailed, Task
from streamkit.units import MIB

if TYPE_CHECKING:
    from streamkit.local.step import LocalStep

_MOST_SECONDS, _MOST_PRINTED = 10, 64 * MIB  # for one run


class Printed(NamedTuple):
    records: bytes
    counters: Counter[Key]


def joined(runs: list[Printed]) -> Printed:
    counters = Counter[Key]()
    for run in runs:
        counters.update(run.counters)
    return Printed(b"".join(run.records for run in runs), counters)


def run_on_samples(step: "LocalStep", tasks: list[Task], samples: list[bytes]) -> list[Printed]:
    """Run the mapper or the reducer once for each task, on the sample of its number. Raise JobFailed if any fails."""
    kind, launcher = tasks[0].kind, step.launcher.quiet()
    role = "mapper" if kind == "map" else "reducer"
    program = launcher.cache.program(role, step.job.commands[role])

    def work(attempt: Attempt) -> Printed:
        # A script that is waiting for the rest of its input may loop, and print, for ever.
        def is_too_much() -> bool:
            return time.monotonic() - attempt.started > _MOST_SECONDS or len(records) > _MOST_PRINTED

        records, stdin = bytearray(), as_bytes(samples[attempt.task.number])
        try:
            with attempt.stopped_when(is_too_much, AttemptFailed(Failure("timeout", role, program.command))):
                launcher.run_on(attempt, program, [stdin], lambda block: records.extend(block.data))
        finally:
            step.staging.discard(attempt.id)
        return Printed(bytes(records), Counter(attempt.counters.of_scripts()))

    policy = Policy.read(step.job.conf, kind)._replace(attempts=1, tolerated_percent=0, speculate=False)
    printed = Scheduler(step.id, tasks, policy, step.resources.workers, work).run()
    return [printed[task.number] for task in tasks]
