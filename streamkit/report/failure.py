"""A failed attempt in words."""

import signal
import textwrap

from streamkit.job.events import Failure

_STDERR_LINES = 25


def describe(failure: Failure) -> str:
    lines = [f"The {failure.role} `{failure.command}` {_what_happened(failure)}."]
    lines += [f"  attempt  {failure.attempt}", f"  input    {failure.source}"]
    if tail := failure.stderr.splitlines()[-_STDERR_LINES:]:
        lines += ["  Its stderr ends:", textwrap.indent("\n".join(tail), "    ")]
    return "\n".join(lines)


def _what_happened(failure: Failure) -> str:
    if failure.reason == "start":
        return f"could not be started: {failure.detail}"
    if failure.reason == "timeout":
        return f"was killed after {failure.detail} s without reading, printing or reporting"
    if failure.reason == "unread":
        return "exited before it had read its input"
    if -failure.exit_code in set(signal.Signals):
        return f"was killed by {signal.Signals(-failure.exit_code).name}"
    return f"exited with code {failure.exit_code}"
