"""What the tasks of one step share, and running a script on an attempt's behalf."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from streamkit.job.events import Listener
from streamkit.job.streaming import StreamingJob
from streamkit.local import reaper
from streamkit.local.attempt import Attempt
from streamkit.local.cache import Cache, Program
from streamkit.local.commit import Staging
from streamkit.local.environment import Environment
from streamkit.local.pipes import pipe_size
from streamkit.local.plan import Plan
from streamkit.local.scratch import Scratch
from streamkit.local.script import Launch, Script
from streamkit.local.settings import Settings
from streamkit.local.stderr import CounterLimits, StderrReader
from streamkit.shuffle.batch import Batch, Cut, cut_lines
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.lines import Chunk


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
    status: str = ""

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
            variables = self.environment.of_attempt(attempt.id, attempt.task.number, attempt.task.split, output)
            variables |= {"TMPDIR": f"{private}/tmp", reaper.MARKER: self.scratch.marker(attempt.id) + ":"}
            yield Launch(
                attempt,
                self.scratch,
                os.getcwd() if self.cache.in_place else private,
                variables,
                pipe_size(self.settings.slots),
                self.settings.max_record,
                self.job.conf.get_bool("stream.non.zero.exit.is.failure", True),
            )
        finally:
            reaper.remove_tree(private)

    @contextmanager
    def pipe(
        self, launch: Launch, program: Program, stdin: Iterable[Chunk], cut: Cut, block_size: Callable[[], int]
    ) -> Iterator[Iterator[Batch]]:
        """Run a script, and give what it prints."""
        may_stop_early = program.role == "mapper" and self.job.conf.get_int("stream.minRecWrittenToEnableSkip_", 1) < 1
        script = Script(launch, program, self._stderr_reader(launch.attempt), may_stop_early)
        with closing(script.run(stdin, block_size)) as blocks:
            yield (batch for block in blocks for batch in cut_lines(block, cut, self.budget.most_marks))

    def _stderr_reader(self, attempt: Attempt) -> StderrReader:
        def on_text(text: bytes) -> None:
            attempt.keep_stderr(text)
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
