"""Tasks that are functions in a Python file. The runner only parses such a file, and never runs or imports it."""

import ast
import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamkit.errors import UsageError, closest, did_you_mean
from streamkit.task import ROLES, how_to_write

CALLER = "streamkit-call.py"  # This is the name under which call.py is shipped.
_READS_INPUT = re.compile(r"(sys\.)?stdin|(fileinput\.)?input|([\w.]+\.)?run_(mapper|reducer)")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def function_command(role: str, folder: Path, words: list[str]) -> list[str]:
    """Return the command for a role that job.toml gives as FILE.py:FUNCTION. Any other command stays as it is."""
    if len(words) == 1 and words[0].endswith(".py"):
        _refuse_idle_script(role, folder / words[0], words[0])
    if not words or not (match := re.fullmatch(r"(.+\.py):(.*)", words[0])):
        return words
    file, name = match.groups()
    if words[1:]:
        raise UsageError(f"The {role} {words[0]} is a function, so it takes no arguments. Pass them in `env`.")
    if os.path.isabs(file) or ".." in Path(file).parts:
        raise UsageError(f"The {role} {file} must lie in {folder}, and be named from there. A symbolic link will do.")
    if not (folder / file).is_file():
        raise UsageError(f"The {role} is in {file}, which is not in {folder}.{did_you_mean(file, os.listdir(folder))}")
    _refuse_unfit(role, folder / file, name)
    return ["python3", CALLER, role, words[0]]


def function_file(words: Sequence[str]) -> str | None:
    """Return the file whose function the command runs, if it runs one."""
    return words[-1].rpartition(":")[0] if len(words) > 2 and words[-3] == CALLER else None


def roles_in(path: Path) -> list[str]:
    """Return the roles that a job of one file defines."""
    module = _parsed(path)
    names = _top_names(path)
    used = {node.id for node in ast.walk(module) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    unused = {name for name, node in names.items() if not isinstance(node, ast.alias)} - used - set(ROLES)
    for role, verb in zip(ROLES, ("map", "combine", "reduce"), strict=True):
        for name in sorted(unused) if role not in names else ():
            if name.lower() == verb or closest(name.lower(), [role], likeness=0.8):
                raise UsageError(f"{path} defines `{name}`, which looks like the {role}. Rename it `{role}`.")
    if "mapper" not in names:
        raise UsageError(
            f"{path} is not a job: it has no function `mapper`. {how_to_write('mapper', 'mapper')} A script that reads "
            "stdin goes in a folder, as mapper.py beside reducer.py, and the folder is then the job."
        )
    return [role for role in ROLES if role in names and not isinstance(names[role], ast.Constant)]


def refuse_unused_functions(folder: Path) -> None:
    """Refuse a folder whose job would only copy its input, although one of its files defines a mapper."""
    for path in sorted(folder.glob("*.py")):
        names = _top_names(path)
        if isinstance(names.get("mapper"), ast.FunctionDef):
            lines = " and ".join(f'{role} = "{path.name}:{role}"' for role in ROLES if role in names)
            raise UsageError(
                f"{path} defines `mapper`, but job.toml names no script, so the job would only copy its input. "
                f'In job.toml, write {lines} (mapper = "" for none).'
            )


def with_imports(folder: Path, file: str) -> list[str]:
    """Return the file, and the modules and packages beside it that it imports, directly or through each other."""
    home, found = (folder / file).parent, [folder / file]
    for path in found:  # The list grows as imports are found.
        for source in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            for module in _imported_by(source):
                found += [each for each in _sources_of(module, home) if each not in found]
    return [os.path.relpath(path, folder) for path in found]


def _sources_of(module: str, home: Path) -> Iterator[Path]:
    """Yield the module's file or its package. A folder without __init__.py may hold anything, so it is not taken."""
    for part in module.split("."):
        if part == "streamkit" or not part:
            return
        if (home / part / "__init__.py").is_file():
            yield home / part
            return
        if (home / f"{part}.py").is_file():
            yield home / f"{part}.py"
            return
        home /= part


def _imported_by(path: Path) -> Iterator[str]:
    for node in ast.walk(_parsed_if_possible(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _refuse_unfit(role: str, path: Path, name: str) -> None:
    if path.stem in sys.stdlib_module_names or path.stem == "streamkit":
        raise UsageError(f"{path} would hide Python's module {path.stem} from the tasks. Rename it {path.stem}_job.py.")
    module = _parsed_if_possible(path)
    if not module.body and path.stat().st_size:
        return  # The tasks' Python may be newer than this one. If it is not, it will report the SyntaxError.
    names = _top_names(path)
    if name not in names:
        raise UsageError(f"{path} has no function `{name}` to be the {role}.{did_you_mean(name, names)}")
    for node in _run_on_import(module):
        is_read = isinstance(node, ast.Name | ast.Attribute) and _READS_INPUT.fullmatch(text := ast.unparse(node))
        if is_read and not (text in ("input", "stdin") and not isinstance(names.get(text), ast.alias | None)):
            raise UsageError(
                f"{path} uses {text} on line {getattr(node, 'lineno', 0)}, outside any function, which would take the "
                f"{role}'s input. Remove that: streamkit calls `{name}` itself."
            )
    function = names[name]
    if isinstance(function, ast.FunctionDef) and not function.decorator_list and not _takes_one(function.args):
        raise UsageError(
            f"{path}, line {function.lineno}: {name}({ast.unparse(function.args)}) must take one argument. "
            + how_to_write(role, name)
        )


def _takes_one(arguments: ast.arguments) -> bool:
    positional = len(arguments.posonlyargs + arguments.args)
    return positional - len(arguments.defaults) <= 1 and bool(positional or arguments.vararg)


def _refuse_idle_script(role: str, path: Path, file: str) -> None:
    """Refuse a script that only defines functions, since it would print nothing."""
    module = _parsed_if_possible(path)
    names = [node.name for node in module.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    only_defines = all(
        (isinstance(node, ast.FunctionDef) and node.name in names)
        or isinstance(node, ast.Import | ast.ImportFrom)
        or (isinstance(node, ast.Assign | ast.Expr) and isinstance(node.value, ast.Constant | ast.Name))
        for node in module.body
    )
    if only_defines and role in names:
        raise UsageError(
            f'{path} defines `{role}` but never calls it. In job.toml, write {role} = "{file}:{role}". '
            "If the file holds the whole job, name it in place of its folder."
        )


def _top_names(path: Path, importers: tuple[Path, ...] = ()) -> dict[str, ast.AST]:
    """Return the module's names, each with the definition, value or import that it was last given."""
    names: dict[str, ast.AST] = {}
    for node in _run_on_import(_parsed_if_possible(path)):
        if isinstance(node, _DEFINITIONS):
            names[node.name] = node
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names[node.id] = node
        elif isinstance(node, ast.Assign):
            value = names.get(node.value.id, node.value) if isinstance(node.value, ast.Name) else node.value
            names |= {target.id: value for target in node.targets if isinstance(target, ast.Name)}
        elif isinstance(node, ast.alias):
            names[node.asname or node.name] = node
        elif isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            other = path.parent.joinpath(*(node.module or "").split("."))
            for source in {Path(f"{other}.py"), other / "__init__.py"} - {path, *importers}:
                names |= dict.fromkeys(_top_names(source, (*importers, path)), node.names[0])
    return names


def _run_on_import(parent: ast.AST) -> Iterator[ast.AST]:
    """Yield the nodes outside functions, classes and the `__main__` block. Each comes after its own parts."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            continue
        if not isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            yield from _run_on_import(node)
        yield node


def _parsed(path: Path) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # The task's own interpreter gives the warnings.
            return ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise UsageError(f"{path}, line {error.lineno or 1}: {type(error).__name__}: {error.msg}") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as Python: {error}") from None


def _parsed_if_possible(path: Path) -> ast.Module:
    try:
        return _parsed(path)
    except UsageError:
        return ast.Module([], [])
