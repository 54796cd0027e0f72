"""Describing a failed attempt, or any error that ends a run."""

import errno
import os
import re
import signal
from contextlib import suppress

from streamkit.diagnose.failures import advice_on_system_error
from streamkit.diagnose.tracebacks import up_to_error
from streamkit.events import Failure, JobFailed
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.wording import offer
from streamkit.job.functions import function_file
from streamkit.report.text import printable
from streamkit.storage import stand_in

_STDERR_LINES, _BRIEF_LINES = 60, 6
_LONGEST_LINE = 500
# A part of a step's output: in the scratch folder, in a hidden folder beside the output, or kept for --resume.
_OF_A_STEP = re.compile(
    r".*/(?:streamkit-scratch-[^/]+/steps|\.streamkit-[^/]+|\.[^/]+\.(?:steps|work[^/]*))"
    r"/([\w-]+)(?:\.\d+)?/part-(?:[mr]-)?(\d+)[^/,]*"
)
_HAPPENED = {
    "start": "could not be started: {detail}",
    "timeout": "timed out: it neither read, printed nor reported for {detail} s",
    "unread": "exited before it had read its input",
    "debugger": "opened a debugger, which takes the records for its commands",
    "other": "failed: {detail}",
}


def describe(failure: Failure, verbose: bool = False, attempts: int = 1) -> str:
    """Give the user's file and line, the error, the record and the fix, and then the ways to learn more."""
    step = f" in step {failure.step}" if failure.step else ""
    tries = f" ({attempts} attempts)" if attempts > 1 else ""
    words = split_command(failure.command)
    command = words[-1] if function_file(words) else failure.command
    happened = f"The {failure.role} `{command}` {what_happened(failure)}{step}{tries}."
    shown = failure.stderr.splitlines()[-_STDERR_LINES:] if verbose else up_to_error(failure.stderr)[-_BRIEF_LINES:]
    stderr = [f"  | {line}" for line in _cut("\n".join(shown))]
    fix = [f"Fix: {failure.advice}"] if failure.advice else []
    if origin := failure.origin:
        lines = [f"{_short(origin.path)}, line {origin.line}", *(f"    {code}" for code in _cut(origin.code))]
        lines += [*_cut(origin.error)[:_BRIEF_LINES], *_record(failure), *fix, happened, *(stderr if verbose else [])]
    else:
        lines = [happened, *stderr, *_record(failure), *fix]
    if verbose:
        source = _OF_A_STEP.sub(lambda match: _input_name(match[0], with_part=True), failure.source)
        return "\n".join(
            lines + _facts(attempt=failure.attempt, input=source, stderr=failure.log, replay=failure.replay)
        )
    source = "" if failure.culprit or failure.is_certain else re.sub(r", bytes \d+ to \d+$", "", failure.source)
    replay = failure.replay.replace(f"sh {os.path.expanduser('~')}/", "sh ~/", 1)
    return "\n".join(
        lines + _facts(input=_input_name(source), log=_short(failure.account or failure.log), replay=replay)
    )


def _record(failure: Failure) -> list[str]:
    if not (culprit := failure.culprit):
        return []
    if culprit.line:
        place = f"{_input_name(culprit.path, with_part=True)}, {culprit.unit} {culprit.line}"
        return _facts(record=f"{place}: {culprit.text}")
    lines = _facts(record=culprit.text.replace("\t", "\\t") or "(an empty line)")
    if culprit.map_number is not None:
        source = f", which read {_input_name(culprit.path)}" if culprit.path else ""
        lines.append(f"{'':10}printed by map {culprit.map_number}{source}")
    if culprit.has_no_tab:
        lines.append(f"{'':10}with no tab, so it is all key; Hadoop adds a tab after it")
    return lines


def _facts(**facts: str) -> list[str]:
    return [f"  {name:8}{fact}" for name, fact in facts.items() if fact]


def _cut(text: str) -> list[str]:
    return [f"{line[:_LONGEST_LINE]}..." if len(line) > _LONGEST_LINE else line for line in text.splitlines()]


def _input_name(path: str, with_part: bool = False) -> str:
    """Name an earlier step's output after the step, since its folder is gone when the message is read."""
    if not (match := _OF_A_STEP.match(path)):
        return _short(path)
    return f"the output of step {match[1]}" + (f", part {int(match[2])}" if with_part else "")


def _short(path: str) -> str:
    """Return a path from the current folder, or else from the home folder, if it lies in either."""
    with suppress(OSError):
        for folder, name in ((os.getcwd(), ""), (os.path.expanduser("~"), "~/")):
            if path.startswith(f"{folder}/"):
                return name + path.removeprefix(f"{folder}/")
    return path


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
        message = describe(error.failure, error.verbose, error.attempts)
    elif isinstance(error, MemoryError):
        message = "The runner ran out of memory." + offer(" Lower its budget, as in {}.", "streamkit.memory", "128M")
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
