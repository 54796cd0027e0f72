"""What the tasks of one step share, and running a script on an attempt's behalf."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from streamkit.job.events import Listener
from streamkit.job.streaming import StreamingJob
from streamkit.local import reaper
from streamkit.local.attempt import Attempt, AttemptFailed
from streamkit.local.cache import Cache, Program
from streamkit.local.commit import Staging
from streamkit.local.environment import Environment
from streamkit.local.liberties import Liberties
from streamkit.local.logs import Logs
from streamkit.local.pipes import pipe_size
from streamkit.local.plan import Plan
from streamkit.local.scratch import Scratch
from streamkit.local.script import Launch, Script
from streamkit.local.settings import Settings
from streamkit.local.stderr import CounterLimits, StderrReader
from streamkit.shuffle.batch import Batch, Cut, cut_lines
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.lines import Chunk

Stdin = Callable[[Attempt], Iterable[Chunk]]


class Evidence(NamedTuple):
    """Enough to run a failed script again."""

    program: Program
    launch: Launch
    stdin: Stdin


@dataclass
class Context:
    job: StreamingJob
    plan: Plan
    settings: Settings
    scratch: Scratch
    budget: Budget
    cache: Cache
    environment: Environment
    staging: Staging
    listener: Listener
    counter_limits: CounterLimits
    logs: Logs
    liberties: Liberties
    keeps_logs: bool = True
    status: str = ""
    evidence: dict[str, Evidence] = field(default_factory=dict)  # by attempt

    @contextmanager
    def launch(self, attempt: Attempt) -> Iterator[Launch]:
        """Give an attempt its private folder and its variables."""
        private = f"{self.scratch.path}/{attempt.id}"
        os.mkdir(private)
        try:
            os.mkdir(f"{private}/tmp")
            if not self.cache.in_place:
                self.cache.fill(private)
            output = self.staging.attempt_folder(attempt.id)
            os.mkdir(output)
            folder = os.getcwd() if self.cache.in_place else private
            variables = self.environment.of_attempt(attempt.id, attempt.task.number, attempt.task.split, output, folder)
            variables |= {"TMPDIR": f"{private}/tmp", reaper.MARKER: self.scratch.marker(attempt.id) + ":"}
            yield Launch(
                attempt,
                self.scratch,
                folder,
                variables,
                pipe_size(self.settings.slots),
                self.settings.max_record,
                self.job.conf.get_bool("stream.non.zero.exit.is.failure", True),
                self.cache.may_debug,
            )
        finally:
            reaper.remove_tree(private)

    @contextmanager
    def pipe(self, launch: Launch, program: Program, stdin: Stdin, cut: Cut) -> Iterator[Iterator[Batch]]:
        """Run a script, and give what it prints."""
        is_mapper = program.role == "mapper"
        may_stop_early = is_mapper and self.job.conf.get_int("stream.minRecWrittenToEnableSkip_", 1) < 1
        script = Script(launch, program, self._stderr_reader(launch.attempt), may_stop_early)
        block_size = self.budget.batch_size if is_mapper and self.job.reducers else self.budget.output_block_size
        try:
            with closing(script.run(stdin(launch.attempt), block_size)) as blocks:
                yield (batch for block in blocks for batch in cut_lines(block, cut, self.budget.most_lines))
        except AttemptFailed:
            self.evidence[launch.attempt.id] = Evidence(program, launch, stdin)
            raise

    def _stderr_reader(self, attempt: Attempt) -> StderrReader:
        def on_text(text: bytes) -> None:
            if not self.keeps_logs:
                return attempt.keep_stderr(text)
            self.logs.write(attempt, text)
            self.listener.stderr(attempt.id, text.decode(errors="replace"))

        def on_status(status: str) -> None:
            self.status = status
            self.listener.status(attempt.id, status)

        def on_malformed(line: str) -> None:
            self.listener.warning(
                f"Hadoop ignores the malformed line `{line}`: write reporter:counter:GROUP,NAME,AMOUNT "
                "with a whole number and no other comma or space before it.",
                topic="malformed report",
            )

        prefix = self.job.conf.get_bytes("stream.stderr.reporter.prefix", "reporter:")
        return StderrReader(prefix, attempt.counters, self.counter_limits, on_text, on_status, on_malformed)
