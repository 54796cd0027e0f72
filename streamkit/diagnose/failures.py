"""Recognising why a script failed, here or on a cluster, and saying what to fix in one sentence.

A rule returns its fix only on evidence, since wrong advice is worse than none. Each fix has a case in
tests/diagnose/test_fixes.py, which applies it and sees the job succeed.
"""

import errno
import os
import re
import signal
from collections.abc import Callable
from pathlib import Path

from streamkit.diagnose import cannot_start, lacking
from streamkit.diagnose.case import Case
from streamkit.diagnose.pitfalls import shell_advice
from streamkit.diagnose.shipping import misplaced_file
from streamkit.diagnose.tracebacks import find_origin, without_copies
from streamkit.events import Failure
from streamkit.hadoop import classes
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import variable_name
from streamkit.hadoop.streaming import StreamingJob
from streamkit.hadoop.wording import offer

_TIMEOUT = "mapreduce.task.timeout"
# An offset and its tab, where an error names a missing file or a text that is no number.
_OFFSET_IN_ERROR = re.compile(
    r"""(No such file|invalid literal|could not convert).*['" ]\d+(\t|\\t)|[ '"]\d+(\t|\\t|'\$'\\t).*No such file"""
)


def diagnose(failure: Failure, job: StreamingJob, job_folder: Path | None, on_cluster: bool = False) -> None:
    """Fill in the failure's advice and origin, and make its stderr name the user's own files."""
    case = Case(failure, job, job_folder, on_cluster)
    failure.origin = find_origin(failure.stderr, case.own_path, case.original_of) if failure.reason == "exit" else None
    failure.advice = next(filter(None, (rule(case) for rule in RULES)), "")
    failure.stderr = without_copies(failure.stderr, case.original_of)


def advice_on_record(failure: Failure) -> str:
    """Return the fix for a line without a tab, unless the error is of a kind that no line causes."""
    is_slip = failure.origin and re.match(r"(Name|UnboundLocal|Reference)Error", failure.origin.error)
    if is_slip or not failure.culprit or not failure.culprit.has_no_tab:
        return ""
    return "Put a tab after the mapper's key, or send a stray print to stderr instead."


def reads_offsets(failure: Failure, conf: Conf) -> bool:
    """Say whether the failed script was given each line's offset before the line."""
    has_offsets = conf.input_format in (classes.TEXT_INPUT, classes.N_LINES_INPUT, classes.COMBINE_INPUT)
    return failure.role == "mapper" and has_offsets and conf.mapper_reads_keys


def advice_on_offsets(case: Case) -> str:
    change = case.how_to_set("stream.map.input.ignoreKey", "true")
    return f"Each line reaches the mapper after its byte offset and a tab: {change} to leave them out."


def _offsets(case: Case) -> str | None:
    if reads_offsets(case.failure, case.job.conf) and _OFFSET_IN_ERROR.search(case.error):
        return advice_on_offsets(case)
    return None


def _misplaced(case: Case) -> str | None:
    return misplaced_file(case.failure, case.shipped, bool(case.job_folder))


def _no_shell(case: Case) -> str | None:
    return shell_advice(case.failure.command)


def _old_variable(case: Case) -> str | None:
    last_lines = "\n".join(case.failure.stderr.splitlines()[-4:])
    in_source = case.source.decode(errors="replace") if "NoneType" in last_lines else ""
    for old, new in NEW_NAMES.items():
        if re.search(rf"\b{variable_name(old)}\b", last_lines + in_source):
            return f"Only old versions of Hadoop set {variable_name(old)}: read {variable_name(new)}."
    if case.failure.role == "reducer" and re.search(r"map_input_(file|start|length)", last_lines):
        return "Only mappers are told the input file: have the mapper print it as a field."
    return None


def _no_match(case: Case) -> str | None:
    failure = case.failure
    text = f"{failure.command}\n{os.fsdecode(case.source)}".strip()
    # A script's exit code is that of its last command, unless it stops at the first that fails.
    deciding = text if re.search(r"set -\w*e|pipefail|sh -e", text) else text.rpartition("\n")[2]
    is_grep = os.path.basename(case.words[0]).endswith("grep") if case.words else False
    uses_grep = is_grep or re.search(r"(?<!! )\b[efz]?grep\b", deciding)
    if uses_grep and failure.exit_code == 1 and not failure.stderr:
        return "grep exits with 1 when a split has no match: write sh -c 'grep ... || [ $? = 1 ]'."
    return None


def _stopped(case: Case) -> str | None:
    failure = case.failure
    if failure.reason == "debugger":
        debug = ", or stop there with `streamkit run --debug`" if case.job_folder else ""
        return f"Take out the call of breakpoint() or set_trace(){debug}."
    if failure.reason == "timeout" and failure.command == "RegexMapper":
        return "The pattern backtracked without end: rewrite it without a repetition inside another, as in (a+)+."
    if failure.reason == "unread":
        return "Hadoop fails a script that leaves over 192 KiB unread: read to the end (`sed -n 1,10p` for `head`)."
    if failure.reason == "timeout":
        longer = case.how_to_set(_TIMEOUT, str(max(2 * case.job.conf.get_int(_TIMEOUT, 600_000), 600_000)))
        return f"Print reporter:status:TEXT to stderr now and then, or allow more milliseconds: {longer}."
    killed = failure.exit_code in (-signal.SIGKILL, 128 + signal.SIGKILL)
    if killed or re.search(r"MemoryError|[Oo]ut of memory|memory limit", failure.stderr[-500:] + failure.detail):
        cause = "It was most likely killed for using too much memory" if killed else "It ran out of memory"
        return f"{cause}: hold less of the input at once, or run fewer tasks side by side."
    return None


# The first rule that has a fix gives it.
RULES: list[Callable[[Case], str | None]] = [
    _misplaced,
    cannot_start.not_allowed,
    cannot_start.line_ends,
    cannot_start.no_first_line,
    cannot_start.no_interpreter,
    cannot_start.no_program,
    _no_shell,
    _offsets,
    lacking.module_here,
    cannot_start.python_2,
    lacking.not_installed,
    lacking.missing_file,
    lacking.misspelt_file,
    _old_variable,
    _no_match,
    _stopped,
]


def advice_on_system_error(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename:
        return "Free some space there." + offer(
            " The scratch folder can be moved with {}.", "streamkit.scratch", "FOLDER"
        )
    fewer = offer(", or use fewer workers with {}", "streamkit.workers", "N")
    return f"Raise `ulimit -n`{fewer}." if error.errno == errno.EMFILE else ""
