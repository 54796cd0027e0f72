"""Fixes for a file or a module that a task lacks.

The error gives a name. What to do follows from whether that name is in the job's folder, and whether it was shipped.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from streamkit.diagnose.case import NOT_THERE, Case, text_of
from streamkit.diagnose.shipping import ship_together
from streamkit.diagnose.tracebacks import place_of_copy
from streamkit.errors import closest


class Language(NamedTuple):
    complaint: str  # a pattern, whose group is the module's name
    suffixes: tuple[str, ...]  # that make a file's name of the module's
    variable: str  # that lists the folders in which modules are looked for


_PYTHON = Language(r"No module named '?([\w.]+)", (".py", ""), "PYTHONPATH")
_NODE = Language(r"Cannot find (?:module|package) '([^']+)'", ("", ".js", ".json", ".cjs"), "NODE_PATH")
_RUBY = Language(r"cannot load such file -- (.+?) \(LoadError", (".rb", ""), "RUBYLIB")
_PERL = Language(r"Can't locate (\S+) (?:in @INC|at )", ("",), "PERL5LIB")
_R = Language(r"there is no package called \W([\w.]+)", ("",), "R_LIBS")
_USUAL_FOLDERS = (".", "lib", "src", "vendor", "local/lib/perl5")
_OPENS_TO_WRITE = re.compile(
    r"""(, ?|mode ?= ?)["']([wax][bt+]?|>.*)["']|write(_text|_bytes|File)|File\.write|cannot create"""
)
# A path is quoted, or stands just before the complaint, or follows Ruby's dash or the words "cannot open".
_PATH_IN_ERROR = re.compile(
    r"""(?<!\w)['"]([^'"]+)['"]|([^\s'":]+)(?=: (?:No such file|not found|[Cc]annot open))| - (.+) \(Errno"""
    r"""|[Cc]an(?:not|'t) open (?:file )?(?!the |file |compressed )([^\s'":,]+)"""
    r"""|File (\S+) does not exist|(\S+) not found"""
)


def _lacked_module(case: Case) -> tuple[Language, str] | None:
    for language in (_PYTHON, _NODE, _RUBY, _PERL, _R):
        if match := re.search(language.complaint, case.error):
            return language, match[1]
    return None


def _is_path(module: str) -> bool:
    return module.startswith(("/", "./", "../"))


def _is_module(path: Path, language: Language) -> bool:
    """A folder counts only if it holds code, since a folder of data may have a package's name."""
    if language is _R:
        return os.path.isfile(path / "Meta/package.rds")
    if language is _PYTHON and not path.suffix:
        return os.path.isdir(path) and any(path.glob("*.py"))
    return os.path.isfile(path)


def _module_here(case: Case, language: Language, module: str) -> tuple[str, str] | None:
    """Return the folder of the job that has the module, and the module's own file or folder in it."""
    stem = module.replace(".", "/") if language is _PYTHON else module
    # The script may name a folder of modules itself, as in `use lib "helpers"`.
    named = re.findall(r"""["'](?:\./)?([\w-]+(?:/[\w-]+)*)["']""", os.fsdecode(case.source))
    folders = [*_USUAL_FOLDERS, os.path.dirname(_script_here(case)) or ".", *named]
    if language is _R:
        folders += [path.parts[-4] for path in case.home.glob(f"*/{module}/Meta/package.rds")]
    for folder in folders:
        for suffix in language.suffixes:
            if _is_module(case.home / folder / (stem + suffix), language):
                return folder, (stem + suffix).partition("/")[0]
    return None


def _script_here(case: Case) -> str:
    """Return the path of the running script from the job's folder."""
    return os.path.relpath(case.own_path(os.path.normpath(case.script_name)) or case.home / "-", case.home)


def _together(case: Case, name: str) -> str | None:
    return ship_together(name, os.path.basename(case.script_name))


def module_here(case: Case) -> str | None:
    """Advise on a module that the job's folder has, and that is looked for by name."""
    if not (lacked := _lacked_module(case)) or _is_path(lacked[1]):
        return None
    language, module = lacked
    if language is _NODE:
        if not os.path.exists(case.home / "node_modules" / module):
            return None
        if not case.job_folder:
            return _together(case, "node_modules")
        if case.is_shipped("node_modules"):
            return None
        return f"The package {module} is installed here, but tasks do not get it: {case.how_to_ship('node_modules')}."
    top = module.partition(".")[0] if language is _PYTHON else module
    shipped = [name for suffix in language.suffixes if (name := top + suffix) in case.shipped and top == module]
    if not (found := (".", shipped[0]) if shipped else _module_here(case, language, module)):
        return None
    folder, name = found
    if language is _PYTHON and not case.job_folder and folder == os.path.dirname(_script_here(case)):
        folder, name = ".", name if name in case.shipped else f"{folder}/{name}"  # Both lose their folder's name.
        ship = f"add {name} to -files"
    else:
        name = name if folder == "." else folder
        ship = case.how_to_ship(name)
    # A job folder's tasks always look for Python modules in their own folder.
    is_searched = bool(case.job_folder) and language is _PYTHON and folder == "."
    is_searched |= (
        bool(re.search(rf"""["'](\./)?{re.escape(folder)}["']""", os.fsdecode(case.source))) and folder != "."
    )
    search = case.how_to_set(language.variable, folder)
    if not case.is_shipped(name):
        fix = ship if is_searched else f"{ship}, and {search}"
        return f"The module {module} is in {name}, which was not shipped: {fix}."
    if is_searched:
        return None
    return f"{name} is shipped, but modules are not looked for there: {search}."


def not_installed(case: Case) -> str | None:
    if not (lacked := _lacked_module(case)) or _is_path(lacked[1]):
        return None
    language, module = lacked
    used = _interpreter_used(case, language)
    if language is _NODE:
        if os.path.isfile(case.home / module) or os.path.isfile(case.home / f"{module}.js"):
            return f"Node takes {module} for the name of a package: write ./{module} to load the file."
        if os.path.exists(case.home / "node_modules" / module):
            return None
        package = "/".join(module.split("/")[: 2 if module.startswith("@") else 1])
        ship = case.how_to_ship("node_modules") if case.job_folder else "ship the folder that holds both"
        return f"{used} finds no package {package}: run `npm install {package}` beside the script, and {ship}."
    if language is _PYTHON and module == "streamkit" and not case.job_folder:
        return "The task library is not shipped by a plain command line: run the job's folder with `streamkit run`."
    if _module_here(case, language, module) or (language is _PYTHON and case.is_shipped(module.partition(".")[0])):
        return None
    if language is _PERL:
        module = module.removesuffix(".pm").replace("/", "::")
    installer = {_PYTHON: "its own pip", _RUBY: "gem", _PERL: "cpan", _R: "install.packages"}[language]
    other = ", or name another Python with --python" if language is _PYTHON and case.job_folder else ""
    return f"{used} has no module {module}: check the name, and install it with {installer}{other}."


def _interpreter_used(case: Case, language: Language) -> str:
    name = {_PYTHON: "python", _NODE: "node", _RUBY: "ruby", _PERL: "perl", _R: "Rscript"}[language]
    program = case.interpreter
    if not os.path.basename(program).startswith((name, "pypy")):
        return f"The {name} that {case.script_name or case.words[0]} starts"
    if case.on_cluster:
        return f"The nodes' {program}"
    # The job may have a PATH of its own, in which case the name is all that is certain.
    has_own_path = "PATH" in case.job.properties or any(each.startswith("PATH=") for each in case.job.variables)
    return f"The interpreter {program if has_own_path else shutil.which(program) or program}"


def _lacked_paths(case: Case) -> Iterator[str]:
    """Yield whatever in the error may be the path of a missing file, the likeliest first."""
    if (lacked := _lacked_module(case)) and _is_path(lacked[1]):
        yield from (lacked[1] + suffix for suffix in lacked[0].suffixes)
        return
    code = ""
    if origin := case.failure.origin:
        code = "".join(os.fsdecode(text_of(Path(origin.path))).split("\n")[origin.line - 1 : origin.line])
    for line in filter(NOT_THERE.search, reversed(case.error.splitlines())):
        if _OPENS_TO_WRITE.search(code + line):
            continue
        if re.match(r"No such file or directory at ", line):  # Perl's `die $!` names no file, but its code does.
            yield from (text.lstrip("< ") for _, text in re.findall(r"""(["'])(.*?)\1""", code))
        yield from (match[match.lastindex or 0] for match in _PATH_IN_ERROR.finditer(line))


def missing_file(case: Case) -> str | None:
    lacked = _lacked_module(case)
    for path in _lacked_paths(case):
        is_beside, name = place_of_copy(path)
        if lacked and lacked[0] is _NODE and not os.path.isabs(path):  # Node starts from the file that asks.
            asker = case.failure.origin.path if case.failure.origin else case.home / _script_here(case)
            is_beside, name = True, os.path.relpath(Path(asker).parent / path, case.home)
        name = os.path.normpath(name)
        if os.path.isabs(name):
            if os.path.basename(name) in case.shipped and (case.on_cluster or not os.path.exists(name)):
                return f"A task has no {name}, but has {os.path.basename(name)} in its folder: use that name."
            continue
        if name == "." or name.startswith(".."):
            continue
        here = case.home / name
        is_here = os.path.exists(here)
        if is_beside and not case.job_folder:
            is_sibling = is_here or name in case.shipped
            if is_sibling and name.partition("/")[0] != Path(case.script_name).parts[0]:
                return _together(case, name.partition("/")[0])
        elif case.is_shipped(name) or (case.job_folder and name == _script_here(case)):
            continue
        elif not case.job_folder and os.path.basename(name) in case.shipped:
            return f"Hadoop ships {name} as {os.path.basename(name)}: open it by that name."
        elif is_here and case.failure.source.startswith(f"{here}, "):
            return f"{name} is the job's input, which a task cannot open by name: read the records from stdin."
        elif is_here:
            return f"{name} is here but was not shipped: {case.how_to_ship(name)}."
        elif case.job_folder and os.path.isfile(name) and (whole := Path(name).absolute()).is_relative_to(case.home):
            inner = str(whole.relative_to(case.home))
            ship = "" if case.is_shipped(inner) else f", and {case.how_to_ship(inner)}"
            return f"A task's paths start from the job's folder: open {name} as {inner}{ship}."
    return None


def misspelt_file(case: Case) -> str | None:
    names = [os.path.normpath(place_of_copy(path)[1]) for path in _lacked_paths(case)]
    others = [name for name in case.shipped if name != case.script_name]
    for name in names:
        if case.is_shipped(name) or os.path.exists(case.home / name) or not Path(name).suffix:
            continue
        meant = closest(name, others, likeness=0.85)
        # part-1.txt is another file than part-2.txt, and no slip of the hand.
        if meant and re.findall(r"\d+", meant) == re.findall(r"\d+", name):
            return f"There is no {name}, but {meant} was shipped: write that name if it is the file that you meant."
    return None
