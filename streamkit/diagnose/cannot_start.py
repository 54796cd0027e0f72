"""Fixes for a script that cannot start: its #! line, its line ends, its program and its version of Python."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from streamkit.diagnose.case import NOT_THERE, Case, text_of
from streamkit.errors import closest
from streamkit.hadoop.conf import Conf
from streamkit.job.functions import function_file

_SHELL = re.compile(r"(.*/)?(ba|da|z|k)?sh")
_OTHER_NAMES = {"python": "python3", "python2": "python3", "python3": "python", "nodejs": "node", "node": "nodejs"}
# Each language's #! line, its suffixes, and a line that no shell script would have.
_LANGUAGES = [
    ("/usr/bin/env node", ".js .mjs .cjs", rb"(const|var) \w+ = |import .* from ['\"]|console\.log\("),
    ("/usr/bin/env python3", ".py", rb"import \w|from [\w.]+ import |for .* in sys\.stdin"),
    ("/usr/bin/env perl", ".pl", rb"use (strict|warnings)|my [$@%]|while ?\(<"),
    ("/usr/bin/env ruby", ".rb", rb"require(_relative)? ['\"]|(STDIN|ARGF|\$stdin)\."),
    ("/usr/bin/env Rscript", ".r", rb"library\(|[\w.]+ <- "),
    ("/usr/bin/env php", ".php", rb"<\?php"),
    ("/usr/bin/awk -f", ".awk", rb"(BEGIN|END) ?\{"),
    ("/usr/bin/sed -f", ".sed", None),
]
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".go", ".rs", ".java", ".scala", ".hs")
_PYTHON_2 = re.compile(
    r"Missing parentheses in call to|exception types must be parenthesized|\n\s+print\s+[^\s(=].*\n.*\^.*\nSyntaxError"
    r"|name '(xrange|raw_input|unicode|unichr|basestring|long|execfile)' is not defined"
    r"|attribute '(iter(items|keys|values)|has_key|maxint|setdefaultencoding|izip|imap)'|import name '(izip|imap)'"
)
_RENAMED_MODULES = {
    "cPickle": "pickle",
    "StringIO": "io",
    "cStringIO": "io",
    "ConfigParser": "configparser",
    "Queue": "queue",
    "urllib2": "urllib.request",
    "urlparse": "urllib.parse",
    "HTMLParser": "html.parser",
    "htmlentitydefs": "html.entities",
    "httplib": "http.client",
    "Cookie": "http.cookies",
    "cookielib": "http.cookiejar",
    "commands": "subprocess",
    "copy_reg": "copyreg",
    "__builtin__": "builtins",
    "md5": "hashlib",
    "sha": "hashlib",
    "sets": "the built-in set",
    "UserDict": "collections",
    "thread": "threading",
}


def first_line_fault(source: bytes, name: str) -> str | None:
    """Return what is wrong with a #! line on any machine, if anything is."""
    if source.startswith(b"\xef\xbb\xbf#!"):
        return f"{name} has a BOM before its #! line: save it as UTF-8 without a BOM."
    if source.startswith(b"#!") and source.partition(b"\n")[0].endswith(b"\r"):
        return f"The #! line of {name} ends in CRLF: save it with Unix line ends, for instance with dos2unix."
    return None


def not_allowed(case: Case) -> str | None:
    failure = case.failure
    is_refused = failure.reason == "start" and "Permission denied" in failure.detail
    if (is_refused or failure.exit_code == 126) and not case.on_cluster:
        scratch = case.job.conf.scratch or tempfile.gettempdir()
        with suppress(OSError):
            if os.statvfs(scratch).f_flag & getattr(os, "ST_NOEXEC", 0):
                return f"The scratch folder {scratch} is mounted noexec: name another with -D {Conf.scratch}=FOLDER."
    if is_refused:
        program = case.interpreter if case.first_line else case.words[0]
        return f"{program} may not be run: if it is the program that you meant, give it a run bit with chmod +x."
    return None


def line_ends(case: Case) -> str | None:
    failure = case.failure
    is_shell = bool(_SHELL.fullmatch(case.interpreter))
    # A script that got as far as a line of its own was not stopped by its #! line: `perl -w` takes a CR.
    has_started = failure.origin and not is_shell and not case.source.startswith(b"\xef\xbb\xbf")
    if not case.script_place and not has_started and (fault := first_line_fault(case.source, case.words[0])):
        return fault
    if not is_shell or not (case.script_place or case.first_line or not _first_line_for(case)):
        return None
    if b"\r\n" in case.source and re.search(r"\r|\\r|[Ss]yntax error|Illegal", failure.stderr):
        return f"The shell reads the CRLF in {case.script_name} as text: save it with Unix line ends, as dos2unix does."
    if failure.exit_code in (126, 127):  # The script at fault may be one that this one calls.
        called = [name for name in case.shipped if f"./{name}" in failure.command + os.fsdecode(case.source)]
        return next(filter(None, (first_line_fault(text_of(case.shipped[name]), name) for name in called)), None)
    return None


def _first_line_for(case: Case) -> str:
    """Return what the script's #! line should name, or "" if it may well be a shell script."""
    suffix = Path(case.script_name).suffix.lower()
    by_suffix = (line for line, suffixes, _ in _LANGUAGES if suffix in suffixes.split())
    by_source = (line for line, _, sign in _LANGUAGES if sign and re.search(rb"(?m)^(%b)" % sign, case.source))
    return next(by_suffix, "") or ("" if suffix == ".sh" else next(by_source, ""))


def no_first_line(case: Case) -> str | None:
    if case.script_place or case.first_line:
        return None
    name, is_confused = case.words[0], re.search(r"[Ss]yntax error|not found", case.failure.stderr)
    if Path(name).suffix in _COMPILED or re.search(rb"(?m)^#include <", case.source):
        return f"{name} is source code, which sh tried to run: compile it, then ship and name the program instead."
    if is_confused and re.match(rb"(\s|#[^!].*\n)*#!", case.source[:2000]):
        return f"The #! line of {name} is not at its very start, so sh ran it: remove what comes before."
    if line := _first_line_for(case):
        return f"{name} has no #! line, so sh ran it: start it with #!{line}."
    if re.search(r"[Ss]yntax error", case.failure.stderr):
        return f"sh ran {name} and could not read it: if it is in another language, name that in a #! line."
    return None


def _is_missing(case: Case) -> bool:
    """Say whether a script could not start because a file was missing, and not for another reason."""
    return case.failure.reason == "start" and bool(NOT_THERE.search(case.failure.detail))


def _installed_as(case: Case, program: str) -> str:
    """Return another name under which the program is on PATH, or ""."""
    name = os.path.basename(program)
    names = [name, _OTHER_NAMES.get(re.sub(r"\.\d+$", "", name), ""), re.sub(r"\.\d+$", "", name)]
    if case.on_cluster:  # Nothing is known of the nodes, except that few still have a plain `python`.
        return "python3" if name == "python" else ""
    return next((each for each in sorted(names, key=lambda each: each == "python") if _is_other(each, program)), "")


def _is_other(name: str, program: str) -> bool:
    return name != program and bool(name and shutil.which(name))


def no_interpreter(case: Case) -> str | None:
    if not (words := case.first_line):
        return None
    name, interpreter, rest = case.words[0], case.interpreter, " ".join(words[1:])
    complaint = re.search(r"env: [^\w/]?(.+?)[^\w/]?: No such", case.failure.stderr)
    if complaint and len(words) > 2 and complaint[1] == rest:
        return f"Linux passes `{rest}` in the #! line of {name} as one word: write #!{words[0]} -S {rest}."
    if not (_is_missing(case) or (complaint and complaint[1] == interpreter)):
        return None
    if other := _installed_as(case, interpreter):
        return f"The #! line of {name} names {interpreter}, which is not there: write #!/usr/bin/env {other}."
    return f"The #! line of {name} names {interpreter}, which is not installed: install it, or name one that is."


def no_program(case: Case) -> str | None:
    """Advise on a program that the command names, or that a shell or `env` was told to start."""
    by_shell = re.search(
        r"(?m)([^\s:'\u2018]+)['\u2019]?: (?:(?:command )?not found|No such file or directory)\s*\Z", case.error
    )
    if _is_missing(case):
        program = case.words[0]
    elif by_shell and case.failure.exit_code == 127:
        program = by_shell[1]
    else:
        return None
    name = os.path.normpath(program)
    if name in case.shipped:
        if "/" in program:
            return None
        return f"A shell does not look for programs in the task's folder: call {name} as ./{name}."
    if os.path.isfile(case.home / name) or case.is_shipped(name):
        return None  # It is a file that the task lacks.
    if other := _installed_as(case, program):
        if function_file(case.words) or (case.job_folder and case.interpreter == program and other[:6] == "python"):
            return f"There is no {program} to run the job's Python scripts: use --python {other}."
        return f"There is no {program}, but there is {other}: write that in its place."
    if meant := closest(os.path.basename(name), case.shipped, likeness=0.8):
        return f"No shipped file is called {program}: write {'' if _is_missing(case) else './'}{meant} in its place."
    return f"There is no program {program} among the shipped files or on PATH: check its name, or install it."


def python_2(case: Case) -> str | None:
    if re.search(r"(?m)^(Sorry: )?TabError", case.error):
        return "The indentation mixes tabs and spaces, as only Python 2 allows: use spaces, as `expand -t 8` does."
    if (match := re.search(r"No module named '(\w+)'", case.error)) and match[1] in _RENAMED_MODULES:
        return f"{match[1]} is a module of Python 2: in Python 3, use {_RENAMED_MODULES[match[1]]}."
    if _PYTHON_2.search("\n".join(case.failure.stderr.splitlines()[-5:])):
        return "This is Python 2 source under Python 3: port it (print(...), range, items)."
    return None
