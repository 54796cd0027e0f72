"""Telling whether a command is a Python script that a fork could run, and what may be imported ahead for it."""

import ast
import os
import re
import shutil
import warnings
import zipfile
from collections.abc import Mapping
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from streamkit.job.functions import function_file
from streamkit.units import MIB

_PYTHON = re.compile(r"python(3(\.\d+)?)?")
_HARMLESS_OPTIONS = re.compile(r"-[uBO]+")
# Importing these opens no file, starts no Python thread and remembers nothing of the task. A test forks after each.
IMPORTED_AHEAD = frozenset(
    """
    argparse array atexit base64 bisect calendar codecs collections collections.abc contextlib copy csv dataclasses
    datetime decimal enum fileinput fnmatch fractions functools glob gzip hashlib heapq io itertools json math numbers
    operator os os.path pathlib pickle random re statistics string struct sys textwrap time typing unicodedata
    urllib.parse warnings xml.etree.ElementTree zlib __future__ numpy numpy.linalg numpy.random pandas
    """.split()  # noqa: SIM905
)
# The script's own interpreter warns of its faults, so the runner must not do so when it parses the script.
_PARSED = "<streamkit task script>"
warnings.filterwarnings("ignore", module=_PARSED)


class PythonScript(NamedTuple):
    interpreter: tuple[str, ...]  # the command that starts it, with its options
    in_argv: int  # where in the task's command the script's own argv begins
    imports: tuple[str, ...]  # what may be imported ahead
    own_modules: frozenset[str]  # what the task would find before any installed module


def python_script(argv: list[str], folder: str, variables: Mapping[str, str]) -> PythonScript | None:
    """Describe the command as it would run in a task's folder. Return None if anything about it is doubtful."""
    try:
        return _described(argv, folder, variables)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError, zipfile.BadZipFile):
        return None


def _described(argv: list[str], folder: str, variables: Mapping[str, str]) -> PythonScript | None:
    if _PYTHON.fullmatch(os.path.basename(argv[0])):
        place = next((n for n in range(1, len(argv)) if not _HARMLESS_OPTIONS.fullmatch(argv[n])), 0)
        interpreter = argv[:place]
    else:
        place, interpreter = 0, []
    script = Path(folder, argv[place])
    if argv[place].startswith("-") or not script.is_file() or script.stat().st_size > MIB:
        return None
    source = script.read_bytes()
    if not place and os.access(script, os.X_OK):
        interpreter = _named_by_first_line(source, variables)
    # pyenv chooses another interpreter beside such a file.
    has_own_version = any((each / ".python-version").exists() for each in (Path(folder), script.resolve().parent))
    if not interpreter or not os.path.isabs(interpreter[0]) or has_own_version:
        return None
    if file := function_file(argv):  # The imports that matter are those of the function's file.
        script = Path(folder, file)
        source = script.read_bytes()
    paths = [entry for entry in variables.get("PYTHONPATH", "/").split(":") if not os.path.isabs(entry)]
    own = frozenset().union(
        *map(_modules_in, [script.parent, script.resolve().parent, *(Path(folder, entry) for entry in paths)])
    )
    # An interpreter refuses a file with a wrongly encoded comment, but `compile` accepts its bytes.
    module = ast.parse(decode_source(source), _PARSED)
    return PythonScript(tuple(interpreter), place, _leading_imports(module, own), own)


def _named_by_first_line(source: bytes, variables: Mapping[str, str]) -> list[str]:
    if not (match := re.match(rb"#! *(\S+)(?: +(\S+))? *\n", source)):
        return []
    program, argument = (os.fsdecode(word or b"") for word in match.groups())
    if program == "/usr/bin/env" and _PYTHON.fullmatch(argument):
        path = variables.get("PATH", "")
        is_absolute = all(map(os.path.isabs, path.split(":")))
        return [program, argument] if is_absolute and shutil.which(argument, path=path) else []
    if _PYTHON.fullmatch(os.path.basename(program)) and (not argument or _HARMLESS_OPTIONS.fullmatch(argument)):
        return [program, argument] if argument else [program]
    return []


def _modules_in(entry: Path) -> set[str]:
    if entry.is_dir():
        names = os.listdir(entry)
    elif zipfile.is_zipfile(entry):
        with zipfile.ZipFile(entry) as archive:
            names = [name.partition("/")[0] for name in archive.namelist()]
    else:
        names = []
    return {name.partition(".")[0] for name in names if "." not in name or name.endswith((".py", ".pyc", ".so"))}


def _leading_imports(module: ast.Module, own: frozenset[str]) -> tuple[str, ...]:
    """Return the imports that come before anything else runs, since a script may set a variable for a later one."""
    found: list[str] = []
    for statement in module.body[1:] if ast.get_docstring(module) is not None else module.body:
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            names = [statement.module or ""]
        else:
            break
        if not all(name in IMPORTED_AHEAD or name == "streamkit.task" for name in names):
            break
        found += [name for name in names if name in IMPORTED_AHEAD and name.partition(".")[0] not in own]
    return tuple(sorted(set(found)))
