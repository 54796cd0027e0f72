"""A failed attempt in words."""

import signal
import textwrap

from streamkit.job.events import Failure

_STDERR_LINES = 25
_LONGEST_LINE = 500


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
        shortened = (line[:_LONGEST_LINE] + "..." * (len(line) > _LONGEST_LINE) for line in tail)
        lines.append(textwrap.indent("\n".join(shortened), "  | ", lambda _: True))
    return "\n".join([*lines, f"Fix: {failure.advice}"] if failure.advice else lines)


def what_happened(failure: Failure) -> str:
    if failure.reason == "start":
        return f"could not be started: {failure.detail}"
    if failure.reason == "timeout":
        return f"timed out: it neither read, printed nor reported for {failure.detail} s"
    if failure.reason == "unread":
        return "exited before it had read its input"
    if failure.reason == "debugger":
        return "opened a debugger, which takes the records for its commands"
    if failure.reason == "other":
        return f"failed: {failure.detail}"
    names = {number.value: number.name for number in signal.Signals}
    if failure.exit_code < 0:
        return f"was killed by {names.get(-failure.exit_code, f'signal {-failure.exit_code}')}"
    by_shell = f", as a shell reports {names[failure.exit_code - 128]}" if failure.exit_code - 128 in names else ""
    return f"exited with code {failure.exit_code}{by_shell}"
