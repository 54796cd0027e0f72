"""The order of a job's steps and the rounds of its loops, for any backend."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from streamkit.errors import StreamkitError, did_you_mean
from streamkit.job import split_size, total_order
from streamkit.job.advice import advice_on
from streamkit.job.arguments import (
    Options,
    needs_trial,
    output_uri,
    reducers_of,
    sets_split_size,
    step_arguments,
    step_properties,
)
from streamkit.job.backend import Backend, Listed
from streamkit.job.counters import Counters, Key
from streamkit.job.edges import refuse_unreadable_edges
from streamkit.job.events import Listener, StepResult
from streamkit.job.model import Bound, Job, Step
from streamkit.job.paths import escape_glob

_MOST_STEPS_AT_ONCE = 8


@dataclass
class Progress:
    """How far a step has come."""

    rounds: int = 0
    output: str = ""  # of the last round
    counters: Counters = field(default_factory=Counters)  # of the last round
    until_reported: bool = False
    is_done: bool = False


@dataclass
class Flow:
    job: Job
    options: Options
    inputs: Sequence[str]  # patterns
    work: str  # the folder in which every step writes
    backend: Backend
    listener: Listener
    # Tries a step's mapper, and says whether cutting the input as the command line does leaves its records the same.
    may_cut: Callable[[Sequence[str]], bool] = lambda arguments: True
    progress: dict[str, Progress] = field(default_factory=dict)
    results: list[StepResult] = field(default_factory=list)  # of every round that ran, as they ended
    _first_seen: dict[str, Listed] = field(default_factory=dict)  # by path

    def run(self) -> str:
        """Run all that `progress` does not have yet, and return the last step's output."""
        refuse_unreadable_edges(self.job, self.options)
        for advice in advice_on(self.job, self.options):
            self.listener.warning(advice)
        waiting = list(self.job.steps)
        running: set[Future[None]] = set()
        with ThreadPoolExecutor(_MOST_STEPS_AT_ONCE) as threads:
            try:
                while waiting or running:
                    for step in [step for step in waiting if all(map(self.is_done, step.needs))]:
                        waiting.remove(step)
                        running.add(threads.submit(self._run_step, step))
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in finished:
                        future.result()
            except BaseException:
                self.backend.cancel()
                raise
        return self.progress[self.job.steps[-1].name].output

    def _arguments(self, step: Step, progress: Progress, output: str) -> list[str]:
        """The command line of a step's next round."""
        inputs, side = step.sources(self.inputs, {name: self.progress[name].output for name in step.needs})
        if progress.rounds and step.feedback:
            side[step.feedback] = progress.output
        elif progress.rounds:
            inputs[0] = [escape_glob(progress.output)]
        patterns = [pattern for some in inputs for pattern in some]
        properties = step_properties(self.job, step, self.options, self._carried(step, progress))

        def arguments(splitting: dict[str, str]) -> list[str]:
            return step_arguments(self.job, step, self.options, properties | splitting, patterns, side, output)

        files = self.backend.files.list_inputs(patterns)
        self._refuse_changed(files)
        if step.split is False:
            return arguments(split_size.unsplit_properties())
        if sets_split_size(properties):
            return arguments({})
        sizes, is_map_only = [file.size for file in files], not reducers_of(self.job, step, self.options)
        if step.split is None and self.options.on_cluster:
            if is_map_only and max(sizes, default=0) > split_size.SMALLEST:
                block_size = self.backend.files.block_size(max(files, key=lambda file: file.size).path)
                return arguments(split_size.block_properties(sizes, block_size))
            return arguments(split_size.block_properties())
        cut = arguments(split_size.split_properties(sizes, is_map_only))
        if not needs_trial(step, properties) or max(sizes, default=0) <= split_size.SMALLEST or self.may_cut(cut):
            return cut
        self.listener.warning(
            f"Step {step.name} cuts no file, since a trial did not show that its mapper gives the same result in "
            "pieces. Hadoop would cut a large file: in job.toml, write `split = false` to forbid that, or `split = "
            "true` if the mapper only filters or adds up as it goes (`streamkit check` verifies it)."
        )
        return arguments(split_size.unsplit_properties())

    def _refuse_changed(self, files: list[Listed]) -> None:
        """All the steps and rounds that read a file must read the same one."""
        for file in files:
            if self._first_seen.setdefault(file.path, file) != file:
                raise StreamkitError(f"The input {file.path} changed while the job ran. Run it again, or on a copy.")

    def is_done(self, name: str) -> bool:
        return name in self.progress and self.progress[name].is_done

    def _run_step(self, step: Step) -> None:
        progress = self.progress.setdefault(step.name, Progress())
        while not progress.is_done:
            number = progress.rounds + 1
            name = f"{step.name}, round {number}" if step.is_loop else step.name
            output = f"{self.work}/{step.name}" + f".{number}" * step.is_loop
            result = self._run_round(step, name, self._arguments(step, progress, output), f"{output}.cuts")
            result.step = step.name
            self.results.append(result)
            for bound in step.require:
                _require(bound, name, result.counters)
            if number == 1:
                self._mention_unreported(step, result.counters)
            reported = progress.until_reported or bool(step.until and step.until.counter in result.counters)
            is_done = self._has_converged(step, result, reported) or number >= step.rounds
            previous, progress = progress, Progress(number, output, result.counters, reported, is_done)
            self.progress[step.name] = progress
            if previous.output.startswith(f"{self.work}/"):  # a round that was kept for --resume stays
                self.backend.files.remove(previous.output)

    def _run_round(self, step: Step, name: str, arguments: list[str], cuts: str) -> StepResult:
        if not total_order.needs_sampling(self.job, step, self.options):
            return self.backend.run(name, arguments, self.listener)
        sampling = total_order.sampling_arguments(arguments, self.options, cuts)
        sampled = self.backend.run(f"{name}, sampling", sampling, self.listener)
        result = self.backend.run(
            name, total_order.cut_arguments(arguments, output_uri(cuts), sampled.counters), self.listener
        )
        result.seconds += sampled.seconds
        return result

    def _mention_unreported(self, step: Step, own: Counters) -> None:
        known = Counters()
        for counters in (own, *(self.progress[name].counters for name in step.needs)):
            known.add_all(counters)
        for variable, key in step.carry.items():
            if key not in known:
                self.listener.warning(
                    f"Step {step.name} carries {','.join(key)} as {variable}, but no script has reported "
                    f"that counter.{_similar(key, known)}"
                )

    def _has_converged(self, step: Step, result: StepResult, reported: bool) -> bool:
        if not step.until:
            return False
        counter, value = ",".join(step.until.counter), result.counters[step.until.counter]
        if not reported:
            raise StreamkitError(
                f"Step {step.name} loops on the counter {counter}, but its scripts did not report it. "
                f"Report it in the first round, as 0 if need be.{_similar(step.until.counter, result.counters)}"
            )
        if not step.until.holds(value) and self.progress[step.name].rounds + 1 >= step.rounds:
            self.listener.warning(
                f"Step {step.name} stopped at max_rounds = {step.rounds} with {counter} at {value}, "
                f"not {step.until}: the result has not converged."
            )
        return step.until.holds(value)

    def _carried(self, step: Step, progress: Progress) -> dict[str, str]:
        """A first round has the counters of the steps it reads, or else the variable's own value, or else 0."""
        if progress.rounds:
            return {variable: str(progress.counters[key]) for variable, key in step.carry.items()}
        given = step.properties | self.options.properties
        carried = {variable: "0" for variable in step.carry if variable not in given}
        for earlier in (other for other in self.job.steps if other.name in step.needs):
            counters = self.progress[earlier.name].counters
            carried |= {variable: str(counters[key]) for variable, key in step.carry.items() if key in counters}
        return carried


def _require(bound: Bound, step: str, counters: Counters) -> None:
    if not bound.holds(value := counters[bound.counter]):
        others = ", ".join(f"{','.join(key)} = {count}" for key, count in counters.of_scripts().items())
        raise StreamkitError(
            f"Step {step} requires the counter {','.join(bound.counter)} to be {bound}, but it is {value}. "
            + (f"Its counters: {others}." if others else "It reported no counters.")
        )


def _similar(key: Key, counters: Counters) -> str:
    return did_you_mean(",".join(key), map(",".join, counters.script_keys()))
