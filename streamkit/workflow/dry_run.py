"""A backend that writes a job's command lines down instead of running them."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from streamkit.events import Listener, StepResult
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Job, Options
from streamkit.job.total_order import CUT_POINTS_COUNTER
from streamkit.storage.files import InputFile
from streamkit.workflow.driver import Route, drive
from streamkit.workflow.flow import Backend


class _Recorder(Backend):
    def __init__(self, patterns: Sequence[str], inputs: list[InputFile] | None) -> None:
        self._patterns, self._inputs = list(patterns), inputs
        self.jobs: dict[str, StreamingJob] = {}

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile] | None:
        return self._inputs if patterns == self._patterns else None

    def may_cut(self, job: StreamingJob) -> bool:
        return False  # A dry run starts no script.

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        self.jobs[name], result = job, StepResult(name)
        if name.endswith(", sampling") and job.reducer:  # The sampler's last word is the number of parts that it wants.
            result.counters.add(CUT_POINTS_COUNTER, int(job.reducer.split()[-1]) - 1)
        return result


def planned_commands(
    job: Job,
    options: Options,
    patterns: Sequence[str],
    inputs: list[InputFile] | None,
    output: str,
    command: Callable[[StreamingJob], list[str]],
) -> Iterator[str]:
    """Yield each step's first round under a comment. `inputs` is None if they cannot be listed."""
    recorder = _Recorder(patterns, inputs)
    drive(job.first_rounds(), options, Route(patterns, f"{output}-steps"), recorder, Listener(), None)
    for step in job.steps:
        if sampling := recorder.jobs.get(f"{step.name}, sampling"):
            yield f"# {step.name}, sampling; the next command needs one more reducer than the cut points counted here"
            yield shlex.join(command(sampling))
        rounds = f" (round 1 of {'at most ' if step.until else ''}{step.rounds})" if step.is_loop else ""
        yield f"# {step.name}{rounds}" + (
            f"; in a real run, counters set {', '.join(step.carry)}" if step.carry else ""
        )
        planned = recorder.jobs[step.name]
        yield shlex.join(command(replace(planned, output=output) if step is job.steps[-1] else planned))
