"""Job folders that would fail on a cluster, or that will run but probably not as they were meant to."""

import ast
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from streamkit.diagnose.failures import first_line_fault
from streamkit.errors import UsageError, closest
from streamkit.events import Listener
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.job.model import Job, Options, Step
from streamkit.job.shipping import LIBRARY_ZIP, command_line, shipped_paths, uses_library
from streamkit.job.steps import reducers_of
from streamkit.storage.links import ODD
from streamkit.units import format_size

MOST_SHIPPED = 100_000_000
_ON_EVERY_NODE = ("/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/")
_DEBUGGER = re.compile(r"(builtins\.)?breakpoint|(i?pdb|__import__\('i?pdb'\))(\.Pdb\(\))?\.set_trace")


def inspect(job: Job, options: Options, allow_large: bool, listener: Listener) -> None:
    sizes = {path: path.stat().st_size for path in shipped_paths(job, job.files)}
    total = sum(sizes.values())
    if total > MOST_SHIPPED and not allow_large:
        largest = max(sizes, key=sizes.__getitem__)
        raise UsageError(
            f"The job would ship {format_size(total)} to every node, most of all {largest.relative_to(job.folder)}. "
            "Move data out of what ships, or confirm with --allow-large."
        )
    modules = dict(_python_modules(list(sizes)))
    for fault in (*_bad_names(job), *_bad_values(job, options), *_bad_first_lines(job, options), *_debuggers(modules)):
        raise UsageError(fault)
    names = [*job.files, LIBRARY_ZIP] if uses_library(job) else job.files
    listener.note(f"Shipping {', '.join(names) or 'nothing'} ({format_size(total)}).")
    if foreign := sorted(_foreign_imports(job, list(sizes), modules)):
        listener.warning(
            f"The job imports {', '.join(foreign)}, from outside the standard library: "
            "the nodes' Python must have it, or an environment shipped with --archive and named with --python."
        )


def _bad_names(job: Job) -> Iterator[str]:
    for name in job.files:
        if character := ODD.search(name):
            yield f"Hadoop would mangle the {character[0]!r} in the name of {name}. Rename the file."


def _bad_values(job: Job, options: Options) -> Iterator[str]:
    for step in job.steps:
        for name, value in (step.properties | options.properties).items():
            if "." not in name and "${" in value:
                yield f"Hadoop would substitute for the ${{...}} in {name}. Spell the value another way."


def _bad_first_lines(job: Job, options: Options) -> Iterator[str]:
    for words in (words for step in job.steps for words in step.commands.values()):
        program = split_command(command_line(words, job.folder, options.python))[0]
        if os.path.isabs(program) or not (job.folder / program).is_file():
            continue
        source = (job.folder / program).read_bytes()
        if fault := first_line_fault(source, program):
            yield fault
        elif match := re.match(rb"#![ \t]*(\S*)[ \t]*(\S*)[ \t]*(\S*)", source):
            interpreter, first, second = map(os.fsdecode, match.groups())
            if not interpreter.startswith(_ON_EVERY_NODE):
                yield f"The #! line of {program} names {interpreter}, which nodes lack. Use /usr/bin/env, or --python."
            elif interpreter.endswith("/env") and second and not first.startswith("-"):
                yield f"Linux passes `{first} {second}` in the #! line of {program} as one word. Leave out {second}."


def _python_modules(paths: list[Path]) -> Iterator[tuple[Path, list[ast.AST]]]:
    """Yield the syntax nodes of each Python file."""
    for path in paths:
        with path.open("rb") as file:
            if path.suffix != ".py" and not re.match(rb"#!.*python", file.readline(200)):
                continue
        with suppress(SyntaxError, ValueError):  # The nodes' Python may be another version.
            yield path, list(ast.walk(ast.parse(path.read_bytes())))


def _debuggers(modules: dict[Path, list[ast.AST]]) -> Iterator[str]:
    for path, nodes in modules.items():
        meanings = {node.name: "" for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        meanings |= {node.id: "" for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                meanings |= {alias.asname or alias.name: module + alias.name for alias in node.names}
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            first, dot, rest = (called := ast.unparse(call.func)).partition(".")
            if _DEBUGGER.fullmatch(meanings.get(first, first) + dot + rest):
                yield (
                    f"{path} calls {called}() on line {call.lineno}. The debugger would read the task's records as "
                    "commands and print its prompt among the results. Remove the call, and print to stderr instead."
                )


def _foreign_imports(job: Job, paths: list[Path], modules: dict[Path, list[ast.AST]]) -> set[str]:
    nodes = [node for some in modules.values() for node in some]
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    own = {Path(part).stem for path in paths for part in path.relative_to(job.folder).parts}
    return {name.partition(".")[0] for name in imported} - sys.stdlib_module_names - own - {"streamkit"}


def advice_on(job: Job, options: Options) -> Iterator[str]:
    variables = {name for step in job.steps for name in step.properties if "." not in name}
    for name in options.properties.keys() - variables:
        if "." not in name and (meant := closest(name, variables, likeness=0.8)):
            yield f"The job has no variable {name}. Did you mean {meant}?"
    for step in job.steps:
        if step.combiner and not step.reducer and not reducers_of(job, step, options):
            yield f"Step {step.name} is map-only, so its combiner never runs: give it a reducer, or `reducers`."
        if options.library and step.reducer and _scatters_groups(step):
            yield f"Step {step.name} does not sort by its `partition` first, so groups come in pieces."


def _scatters_groups(step: Step) -> bool:
    if not step.ordering or step.ordering.group != step.ordering.partition:
        return False
    group, sort = (parse_key_options(text).specs for text in (step.ordering.group, step.ordering.sort))
    return (group[0].first_field, group[0].first_char) != (sort[0].first_field, sort[0].first_char)
