"""Describing a failed attempt, or any error that ends a run."""

import errno
import signal
import textwrap

from streamkit.diagnose.failures import advice_on_system_error
from streamkit.events import Failure, JobFailed
from streamkit.report.text import plural, printable
from streamkit.storage import stand_in

_STDERR_LINES = 25
_LONGEST_LINE = 500
_HAPPENED = {
    "start": "could not be started: {detail}",
    "timeout": "timed out: it neither read, printed nor reported for {detail} s",
    "unread": "exited before it had read its input",
    "debugger": "opened a debugger, which takes the records for its commands",
    "other": "failed: {detail}",
}


def describe(failure: Failure, stderr_lines: int = _STDERR_LINES) -> str:
    culprit = failure.culprit
    facts = {
        "step": failure.step,
        "attempt": failure.attempt,
        "input": failure.source,
        "record": culprit and f"{culprit.path}, line {culprit.line}: {culprit.text}",
        "stderr": failure.log,
        "replay": failure.replay,
    }
    lines = [f"The {failure.role} `{failure.command}` {what_happened(failure)}."]
    lines += [f"  {name:8}{fact}" for name, fact in facts.items() if fact]
    if tail := failure.stderr.splitlines()[-stderr_lines:]:
        shortened = (f"{line[:_LONGEST_LINE]}..." if len(line) > _LONGEST_LINE else line for line in tail)
        lines.append(textwrap.indent("\n".join(shortened), "  | ", lambda _: True))
    return "\n".join([*lines, f"Fix: {failure.advice}"] if failure.advice else lines)


def what_happened(failure: Failure) -> str:
    if failure.reason != "exit":
        return _HAPPENED[failure.reason].format(detail=failure.detail)
    names = {number.value: number.name for number in signal.Signals}
    if failure.exit_code < 0:
        return f"was killed by {names.get(-failure.exit_code, f'signal {-failure.exit_code}')}"
    by_shell = f", as a shell reports {names[failure.exit_code - 128]}" if failure.exit_code - 128 in names else ""
    return f"exited with code {failure.exit_code}{by_shell}"


def explain(error: BaseException) -> str:
    if isinstance(error, JobFailed):
        described = describe(error.failure, 1) if error.stderr_was_shown else describe(error.failure)
        message = f"The job failed after {plural(error.attempts, 'attempt')} at one task. {described}"
    elif isinstance(error, MemoryError):
        message = "The runner ran out of memory. Lower its budget, as in -D streamkit.memory=128M."
    elif isinstance(error, RuntimeError) and "new thread" in str(error):
        message = "The system allows no more threads. Raise `ulimit -u` or `ulimit -v`, or use fewer workers."
    elif isinstance(error, OSError) and error.errno == errno.EBADF:
        message = "Stdin or stdout is closed. Name an input file, and an output folder with -o."
    elif isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        message = f"{error.strerror}{place}. {advice_on_system_error(error)}".rstrip()
    else:
        message = str(error)
    return printable(
        message.replace(f"{stand_in.root()}/", f"{stand_in.NAME_NODE}/") if stand_in.is_active() else message
    )
