"""Finding what would make a job folder fail on a cluster, or run otherwise than its author meant."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from streamkit.diagnose.cannot_start import first_line_fault
from streamkit.diagnose.observations import observer
from streamkit.diagnose.shipping import ON_EVERY_NODE, environment_of, observe_links, top_folder_advice
from streamkit.errors import UsageError, closest
from streamkit.events import Listener
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.job.model import Job, Options, Step
from streamkit.job.shipping import LIBRARY_ZIP, command_line, library_zip, shipped_paths, uses_library
from streamkit.job.steps import reducers_of
from streamkit.storage.links import ODD
from streamkit.units import format_size

MOST_SHIPPED = 100_000_000
_DEBUGGER = re.compile(r"(builtins\.)?breakpoint|(i?pdb|__import__\('i?pdb'\))(\.Pdb\(\))?\.set_trace")


def inspect(job: Job, options: Options, allow_large: bool, listener: Listener) -> None:
    """Refuse a job that would fail on a cluster, and report what it ships."""
    sizes = {path: path.stat().st_size for path in shipped_paths(job, job.files)}
    total = sum(sizes.values())
    if total > MOST_SHIPPED and not allow_large:
        largest = max(sizes, key=sizes.__getitem__)
        raise UsageError(
            f"The job would ship {format_size(total)} to every node, most of all {largest.relative_to(job.folder)}. "
            "Move data out of what ships, or confirm with --allow-large."
        )
    _refuse_mangled(job, options)
    for step in job.steps:
        for words in step.commands.values():
            _refuse_bad_first_line(job, split_command(command_line(words, job.folder, options.python))[0])
    _inspect_paths(job, options, listener)
    imported: set[str] = set()
    for path in sizes:
        nodes = _python_nodes(path)
        imports = list(_imports(nodes))
        _refuse_debugger(path, nodes, dict(imports))
        imported |= {meaning.partition(".")[0] for _, meaning in imports}
    names = job.files
    if uses_library(job):
        names, total = [*names, LIBRARY_ZIP], total + len(library_zip())
    listener.note(f"Shipping {', '.join(names) or 'nothing'} ({format_size(total)}).")
    own = {Path(part).stem for path in sizes for part in path.relative_to(job.folder).parts}
    if foreign := sorted(imported - sys.stdlib_module_names - own - {"streamkit"}):
        listener.warning(
            f"The job imports {', '.join(foreign)}, from outside the standard library: "
            "the nodes' Python must have it, or an environment shipped with --archive and named with --python."
        )


def _inspect_paths(job: Job, options: Options, listener: Listener) -> None:
    """Look for what the commands name by a path, and nodes will not have."""
    archives = {name: Path(path.removeprefix("file://")) for path, name in options.archives}
    for archive in archives.values():
        observe_links(str(archive), observer(listener, refuses_loss=False))
    for step in job.steps:
        provided = [*job.files, *archives, *step.side]
        ships_more = any(name.endswith(("files", "archives")) for name in step.properties | options.properties)
        for role, words in step.commands.items():
            program, *arguments = split_command(command_line(words, job.folder, options.python))
            if advice := top_folder_advice([program], archives):
                raise UsageError(advice)
            path = Path(os.path.normpath(program))
            is_shipped = ships_more or any(str(each) in provided for each in (path, *path.parents))
            if "/" in program and not path.is_absolute() and not is_shipped:
                raise UsageError(f"The {role} is run by {program}, which is not shipped. {_how_to_ship(program)}")
            for word in (program, *arguments):
                if os.path.isabs(word) and os.path.isfile(word) and not word.startswith(ON_EVERY_NODE):
                    listener.warning(
                        f"The {role} uses {word}, which is not shipped, so it runs only on nodes that have that path "
                        f"too. {_how_to_ship(word)}"
                    )


def _how_to_ship(path: str) -> str:
    if os.path.basename(path).startswith(("python", "pypy")):
        return (
            "To ship an environment, pack it with venv-pack or conda-pack, and give `submit` --archive env.tgz#env "
            "--python env/bin/python."
        )
    return "To ship it, put it or a symbolic link to it in the job's folder, and name it from there."


def _refuse_mangled(job: Job, options: Options) -> None:
    for name in job.files:
        if character := ODD.search(name):
            raise UsageError(f"Hadoop would mangle the {character[0]!r} in the name of {name}. Rename the file.")
    for step in job.steps:
        for name, value in (step.properties | options.properties).items():
            if "." not in name and "${" in value:
                raise UsageError(f"Hadoop would substitute for the ${{...}} in {name}. Spell the value another way.")


def _refuse_bad_first_line(job: Job, program: str) -> None:
    if os.path.isabs(program) or not (job.folder / program).is_file():
        return
    source = (job.folder / program).read_bytes()
    fault = first_line_fault(source, program)
    if not fault and (match := re.match(rb"#![ \t]*(\S*)[ \t]*(\S*)[ \t]*(\S*)", source)):
        interpreter, first, second = map(os.fsdecode, match.groups())
        if not interpreter.startswith(ON_EVERY_NODE):
            fault = f"The #! line of {program} names {interpreter}, which nodes lack. Use /usr/bin/env, or --python."
        elif interpreter.endswith("/env") and second and not first.startswith("-"):
            fault = f"Linux passes `{first} {second}` in the #! line of {program} as one word. Leave out {second}."
    if fault:
        raise UsageError(fault)


def _python_nodes(path: Path) -> list[ast.AST]:
    """Return the syntax nodes of a Python file, and none for any other file."""
    with path.open("rb") as file, suppress(SyntaxError, ValueError):  # The nodes' Python may be another version.
        if path.suffix == ".py" or re.match(rb"#!.*python", file.readline(200)):
            return list(ast.walk(ast.parse(path.read_bytes())))
    return []


def _imports(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Yield each imported name with its full name, such as ("stop", "pdb.set_trace")."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((alias.asname or alias.name, f"{node.module}.{alias.name}") for alias in node.names)


def _refuse_debugger(path: Path, nodes: list[ast.AST], imports: dict[str, str]) -> None:
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    defined |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        first, dot, rest = (called := ast.unparse(call.func)).partition(".")
        if (first in imports or first not in defined) and _DEBUGGER.fullmatch(imports.get(first, first) + dot + rest):
            raise UsageError(
                f"{path} calls {called}() on line {call.lineno}. The debugger would read the task's records as "
                "commands and print its prompt among the results. Remove the call, and print to stderr instead."
            )


def advice_on(job: Job, options: Options) -> Iterator[str]:
    if job.file and (job.folder / "job.toml").exists():
        yield (
            "A job of one file does not read the job.toml beside it. To use both, name the functions there, as in "
            f'mapper = "{job.file.name}:mapper", and run the folder.'
        )
    variables = {name for step in job.steps for name in step.properties if "." not in name}
    for name in options.properties.keys() - variables:
        if "." not in name and (meant := closest(name, variables, likeness=0.8)):
            yield f"The job has no variable {name}. Did you mean {meant}?"
    for program in dict.fromkeys(words[0] for step in job.steps for words in step.commands.values()):
        is_lone_python = os.path.normpath(program) in job.files and os.path.basename(program).startswith("python")
        if is_lone_python and (home := environment_of(job.folder / program)):
            yield (
                f"Only the file {program} is shipped, and not the packages of {home.name}. Start the command with "
                f"python3, and give `run` --python {job.folder / program}. {_how_to_ship(program)}"
            )
    for step in job.steps:
        if step.combiner and not step.reducer and not reducers_of(job, step, options):
            yield f"Step {step.name} is map-only, so its combiner never runs: give it a reducer, or `reducers`."
        if options.library and step.reducer and _scatters_groups(step):
            yield f"Step {step.name} does not sort by its `partition` first, so a group's records may not be adjacent."


def _scatters_groups(step: Step) -> bool:
    if not step.ordering or step.ordering.group != step.ordering.partition:
        return False
    group, sort = (parse_key_options(text).specs for text in (step.ordering.group, step.ordering.sort))
    return (group[0].first_field, group[0].first_char) != (sort[0].first_field, sort[0].first_char)
