"""Recognising why a script failed, here or on a cluster, and saying what to fix in one sentence."""

import errno
import os
import re
import shutil
import signal
from collections.abc import Callable, Sequence
from pathlib import Path

from streamkit.diagnose.pitfalls import shell_advice
from streamkit.diagnose.shipping import misplaced_file
from streamkit.diagnose.tracebacks import find_origin, without_copies
from streamkit.events import Failure
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.configuration import variable_name
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.streaming import Shipped

_PYTHON_2 = re.compile(
    r"Missing parentheses in call to|exception types must be parenthesized|\n\s+print\s+[^\s(=].*\n.*\^.*\nSyntaxError"
    r"|name '(xrange|raw_input|unicode|basestring|long)' is not defined|attribute '(iter(items|keys|values)|has_key)'"
)
_NOT_THERE = re.compile(r"No such file|[Cc]an(not|'t) open|not found|ENOENT")


class _Case:
    def __init__(self, failure: Failure, files: Sequence[Shipped], job_folder: Path | None) -> None:
        self.failure = failure
        self.job_folder = job_folder
        self.words = split_command(failure.command)
        self.home = job_folder or Path.cwd()
        self.shipped = {entry.name: Path(entry.path) for entry in reversed(files)}
        paths = (self.shipped.get(os.path.normpath(word), self.home / word) for word in self.words)
        scripts: dict[int, Path] = {place: path for place, path in enumerate(paths) if _is_text(path)}
        self.script_place = min(scripts, default=-1)
        self.script = scripts.get(self.script_place)
        self.source = self.script.read_bytes()[: 1 << 20] if self.script else b""

    def own_path(self, name: str) -> str:
        """Return the user's file that a task knows by this name, or "" if there is none."""
        if os.path.isabs(name):
            return name if name in self.words[1:] or Path(name) == self.script else ""
        top, _, rest = name.partition("/")
        # A copy keeps only the last part of its name.
        entries = [top] if top in self.shipped else [each for each in self.shipped if os.path.basename(each) == top]
        if name not in self.shipped and len(entries) == 1:
            top, name = entries[0], os.path.join(entries[0], rest).rstrip("/")
        paths = [self.shipped.get(name), self.shipped[top] / rest if top in self.shipped else None]
        paths.insert(0 if self.job_folder else len(paths), self.home / name)
        return next((str(path) for path in paths if path and os.path.isfile(path)), "")

    def how_to_ship(self, name: str) -> str:
        if self.job_folder:
            return f'add files = ["{name}"] to job.toml'
        return f"add it to -files {name}, or use -jt local if the job will never see a cluster"


def diagnose(failure: Failure, files: Sequence[Shipped], job_folder: Path | None) -> None:
    """Fill in the failure's advice and origin, and make its stderr name the user's own files."""
    case = _Case(failure, files, job_folder)
    failure.advice = next(filter(None, (rule(case) for rule in _RULES)), "")
    failure.origin = find_origin(failure.stderr, case.own_path) if failure.reason == "exit" else None
    failure.stderr = without_copies(failure.stderr, case.own_path)


def advice_on_record(failure: Failure) -> str:
    """Return the fix for a line without a tab, unless the error is of a kind that no line causes."""
    is_slip = failure.origin and re.match(r"(Name|UnboundLocal|Reference)Error", failure.origin.error)
    if is_slip or not failure.culprit or not failure.culprit.has_no_tab:
        return ""
    return "Put a tab after the mapper's key, or send a stray print to stderr instead."


def _is_text(path: Path) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(1024)


def first_line_fault(source: bytes, name: str) -> str | None:
    """Return what is wrong with a #! line on any machine, if anything is."""
    if source.startswith(b"\xef\xbb\xbf#!"):
        return f"{name} has a BOM before its #! line: save it as UTF-8 without a BOM."
    if source.startswith(b"#!") and source.partition(b"\n")[0].endswith(b"\r"):
        return f"The #! line of {name} ends in CRLF: save it with Unix line ends, for instance with dos2unix."
    return None


def _is_missing(failure: Failure) -> bool:
    """Say whether a script could not start because a file was missing, and not for another reason."""
    return failure.reason == "start" and bool(_NOT_THERE.search(failure.detail))


def _first_line(case: _Case) -> str | None:
    if case.script_place:
        return None
    if fault := first_line_fault(case.source, case.words[0]):
        return fault
    if not case.source.startswith(b"#!"):
        is_python = re.search(rb"^(import|from) \w", case.source, re.MULTILINE)
        return is_python and f"{case.words[0]} has no #! line, so sh ran it: start it with #!/usr/bin/env python3."
    words = os.fsdecode(case.source[2:].partition(b"\n")[0]).split()
    interpreter = next((word for word in words if not word.endswith("/env") and word[0] != "-"), "")
    named = re.search(rf"env: .?{re.escape(interpreter)}.?: No such", case.failure.stderr)
    if named or _is_missing(case.failure) or (case.failure.exit_code == 127 and not shutil.which(interpreter)):
        better = ", such as #!/usr/bin/env python3" if "python" in interpreter else ""
        return f"The #! line of {case.words[0]} names {interpreter}, which is not installed: name one that is{better}."
    return None


def _no_program(case: _Case) -> str | None:
    if case.failure.reason == "start" and "Permission denied" in case.failure.detail:
        return f"{case.words[0]} or its interpreter may not be run: give it a run bit with chmod +x, or ship it."
    if not _is_missing(case.failure):
        return None
    return f"There is no program {case.words[0]} among the shipped files or on PATH: check its name, or ship it."


def _python_2(case: _Case) -> str | None:
    advice = "This is Python 2 source under Python 3: port it (print(...), range, items), or run it with python2."
    return _PYTHON_2.search(case.failure.stderr) and advice


def _missing_module(case: _Case) -> str | None:
    if not (match := re.search(r"No module named '?(\w+)", case.failure.stderr)):
        return None
    module = match[1]
    names = (f"{module}.py", module)
    if any(name in case.shipped for name in names):
        return f"{module} is shipped, but Python looks for it beside the script's own copy: add -cmdenv PYTHONPATH=."
    for path in (folder / name for folder in (case.home, (case.script or case.home).parent) for name in names):
        if path.exists():
            name = os.path.relpath(path, case.home)
            also = "" if case.job_folder else " with -cmdenv PYTHONPATH=."
            return f"The module {name} is here but was not shipped: {case.how_to_ship(name + also)}."
    if module == "streamkit":
        return "The task library is not shipped by a plain command line: run the job's folder with `streamkit run`."
    return f"The Python that runs the tasks has no module {module}: install it there, or ship it."


def _missing_file(case: _Case) -> str | None:
    for line in filter(_NOT_THERE.search, reversed(case.failure.stderr.splitlines())):
        for word in re.findall(r"(?<=')[^']+(?=')", line) + re.findall(r"""[^\s'"`:()]+""", line):
            name = os.path.normpath(re.sub(r"^/.*/(?:attempt|container)_\w+/", "", word))
            is_ours = not os.path.isabs(name) and name != "." and name.split("/")[0] not in case.shipped
            if is_ours and name not in case.shipped and os.path.exists(case.home / name):
                return f"{name} is here but was not shipped: {case.how_to_ship(name)}."
            if is_ours and "/" in name and os.path.basename(name) in case.shipped:
                return f"Hadoop ships {name} as {os.path.basename(name)}: open it by that name."
    return None


def _old_variable(case: _Case) -> str | None:
    last_lines = "\n".join(case.failure.stderr.splitlines()[-4:])
    in_source = case.source.decode(errors="replace") if "NoneType" in last_lines else ""
    for old, new in NEW_NAMES.items():
        if re.search(rf"\b{variable_name(old)}\b", last_lines + in_source):
            return f"Only old versions of Hadoop set {variable_name(old)}: read {variable_name(new)}."
    if case.failure.role == "reducer" and re.search(r"map_input_(file|start|length)", last_lines):
        return "Only mappers are told the input file: have the mapper print it as a field."
    return None


def _no_match(case: _Case) -> str | None:
    failure = case.failure
    uses_grep = re.search(r"\b[efz]?grep\b", f"{failure.command} {os.fsdecode(case.source)}")
    if uses_grep and failure.exit_code == 1 and not failure.stderr:
        return "grep exits with 1 when a split has no match: write sh -c 'grep ... || [ $? = 1 ]'."
    return None


def _stopped(case: _Case) -> str | None:
    failure = case.failure
    if failure.reason == "debugger":
        return "Take out the call of breakpoint() or set_trace(), or stop there with `streamkit run --debug`."
    if failure.reason == "timeout" and failure.command == "RegexMapper":
        return "The pattern backtracked without end: rewrite it without a repetition inside another, as in (a+)+."
    if failure.reason == "unread":
        return "Hadoop fails a script that leaves over 192 KiB unread: read to the end (`sed -n 1,10p` for `head`)."
    if failure.reason == "timeout":
        return "Print reporter:status:TEXT to stderr now and then, or raise -D mapreduce.task.timeout (milliseconds)."
    killed = failure.exit_code in (-signal.SIGKILL, 128 + signal.SIGKILL)
    if killed or re.search(r"MemoryError|[Oo]ut of memory|memory limit", failure.stderr[-500:] + failure.detail):
        cause = "It was most likely killed for using too much memory" if killed else "It ran out of memory"
        return f"{cause}: hold less of the input at once, or run fewer tasks side by side."
    return None


_RULES: list[Callable[[_Case], str | None]] = [
    lambda case: misplaced_file(case.failure, case.shipped, bool(case.job_folder)),
    _first_line,
    _no_program,
    lambda case: shell_advice(case.failure.command),
    _python_2,
    _missing_module,
    _missing_file,
    _old_variable,
    _no_match,
    _stopped,
]


def advice_on_system_error(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename:
        return "Free some space there. The scratch folder can be moved with -D streamkit.scratch=FOLDER."
    return "Raise `ulimit -n`, or use fewer workers with -D streamkit.workers=N." if error.errno == errno.EMFILE else ""
