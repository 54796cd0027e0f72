"""Reading a job folder: its scripts and its job.toml."""

import os
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from streamkit.errors import UsageError, closest, did_you_mean
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.counters import Key
from streamkit.job.functions import function_command, refuse_unused_functions, roles_in, with_imports
from streamkit.job.model import JOB_INPUT, Bound, Job, Step
from streamkit.job.output_by import read_output_by
from streamkit.job.shipping import INTERPRETERS, files_to_ship
from streamkit.job.step_keys import FORMAT_KEYS, Table, read_formats, read_ordering
from streamkit.tables.base import READERS, Settings
from streamkit.task import ROLES

FORMAT_VERSION = 1

_JOB_KEYS = ("version", "description", "files", "env", "conf", "step")
_STEP_KEYS = (
    *("name", *ROLES, "inputs", "side", "reducers", "partition", "sort", "env", "conf"),
    *("require", "rounds", "until", "feedback", "carry", "total_order", "split", "per_key", *FORMAT_KEYS),
    "output_by",
)


def bundled_jobs() -> dict[str, Path]:
    """Return each bundled job's folder. They lie inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parent / "jobs"
    return {path.parent.name: path.parent for path in sorted(folder.glob("*/job.toml"))}


def load_job(name: str | os.PathLike[str]) -> Job:
    """Read and check a job, given its folder or the name of a bundled job."""
    if os.fspath(name).endswith(".py") and not os.path.isdir(name):
        return _load_file(Path(name))
    folder = _find(os.fspath(name))
    return read_job(folder, Table(_read_toml(folder / "job.toml"), str(folder / "job.toml")))


def read_job(folder: Path, top: Table) -> Job:
    """Check the keys of a job.toml, wherever they come from, and return their job."""
    if (top.count("version", 1) or 1) > FORMAT_VERSION:
        raise top.error("it was written for a newer streamkit. Upgrade to run it.")
    tables = top.tables("step")
    top.allow_only(_JOB_KEYS if tables else dict.fromkeys(_JOB_KEYS + _STEP_KEYS))
    steps: list[Step] = []
    for number, table in enumerate(tables, 1):
        table.place += f" {table.values.get('name', number)}"
        table.allow_only(_STEP_KEYS)
    for table in tables or [top]:
        steps.append(_read_step(table, top, folder, steps, is_alone=len(tables) <= 1))
    names_no_mapper = not any("mapper" in table.values for table in tables or [top])
    if names_no_mapper and all(step.commands == {"mapper": ["cat"]} for step in steps):
        refuse_unused_functions(folder)
    return Job(folder, top.get("description", str) or "", steps, files_to_ship(folder, steps, top))


def reading_table(job: Job, input_format: str | None, columns: str | None) -> Job:
    """Return the job with its input read as --input-format and --columns say. Numbers mean that a CSV has no header."""
    if not input_format and not columns:
        return job
    keys: dict[str, object] = {}
    if columns:
        keys["columns"] = chosen = [int(name) if name.isdecimal() else name.strip() for name in columns.split(",")]

    def changed(step: Step) -> Step:
        own = step.formats.table or Settings("csv")
        given = keys | {"input_format": input_format or own.format}
        if given["input_format"] == "csv":
            has_header = not all(isinstance(each, int) for each in chosen) if columns else own.header
            given |= {"header": has_header, "delimiter": own.delimiter, "encoding": own.encoding}
        if own.columns and not columns and given["input_format"] in READERS:
            given["columns"] = list(own.columns)
        formats, properties = read_formats(Table(given, "--columns and --input-format"), "text")
        kept = {name: value for name, value in step.properties.items() if name != Conf.table}
        formats = step.formats._replace(input=formats.input, table=formats.table)
        return replace(step, formats=formats, properties=kept | properties)

    return replace(job, steps=[changed(step) if JOB_INPUT in step.inputs else step for step in job.steps])


def _load_file(path: Path) -> Job:
    """Read a job that is one Python file. Its folder may be a home, so only what it imports goes with it."""
    if not path.is_file():
        beside = [str(other) for other in path.parent.glob("*.py")]
        raise UsageError(f"There is no file {path}.{did_you_mean(str(path), beside)}")
    commands = {role: function_command(role, path.parent, [f"{path.name}:{role}"]) for role in roles_in(path)}
    mapper, combiner, reducer = (commands.get(role, []) for role in ROLES)
    step = Step(_step_name(path.stem), mapper or ["cat"], combiner, reducer, [JOB_INPUT])
    folder = path.parent.resolve()
    return Job(folder, "", [step], with_imports(folder, path.name), file=folder / path.name)


def _step_name(name: str) -> str:
    return re.sub(r"[^\w-]|^_", "-", name, flags=re.ASCII)


def _find(name: str) -> Path:
    path = Path(os.path.abspath(name))
    if (path / "job.toml").is_file() or (path.is_dir() and _script_for("mapper", path)):
        return path
    bundled = bundled_jobs()
    if name in bundled:
        return bundled[name]
    if path.is_dir():
        scripts = sorted(script.name for script in path.iterdir() if "map" in script.name.lower())
        advice = f' To use {scripts[0]}, put mapper = "{scripts[0]}" in job.toml.' if scripts else ""
        raise UsageError(f"{name} is not a job: it has neither a mapper.* nor a job.toml.{advice}")
    if path.exists():
        raise UsageError(f"{name} is a file. Name the job's folder or its Python file first, then the input.")
    advice = did_you_mean(name, bundled) or " `streamkit jobs` lists them."
    raise UsageError(f"There is no folder {name}, and no bundled job of that name.{advice}")


def _read_toml(path: Path) -> dict[str, object]:
    if not path.exists():
        return {}
    import tomllib

    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}") from None
    if re.search(r"(?<!\\)(\\\\)*\\x00", repr(values)):
        raise UsageError(f"{path} holds a NUL character, which no command, path or variable can.")
    return values


def _script_for(role: str, folder: Path) -> str | None:
    named = [path for path in sorted(folder.iterdir()) if path.stem.lower() == role and path.is_file()]
    named = [path for path in named if not path.name.endswith(("~", ".pyc", ".bak", ".orig", ".md", ".txt"))]
    runnable = [path for path in named if path.suffix in INTERPRETERS or os.access(path, os.X_OK)] or named
    if len(runnable) > 1:
        choices = " and ".join(path.name for path in runnable)
        raise UsageError(f'{folder} has both {choices}. Choose one in job.toml: {role} = "{runnable[0].name}".')
    return runnable[0].name if runnable else None


def _read_step(table: Table, top: Table, folder: Path, earlier: list[Step], is_alone: bool) -> Step:
    names = [step.name for step in earlier]
    default_name = _step_name(folder.name) if is_alone else f"step{len(names) + 1}"
    name = table.get("name", str) or default_name
    if not re.fullmatch(r"(?!_)[\w-]+", name, re.ASCII) or name in names:
        raise table.error("each step needs a name of its own, made of letters, digits, `_` and `-`.")
    mapper, combiner, reducer = (
        function_command(role, folder, _command(table, role, folder if is_alone else None)) for role in ROLES
    )
    try:
        ordering = read_ordering(table.get("partition", str) or "", table.get("sort", str) or "")
    except UsageError as error:
        raise table.error(str(error)) from None
    step = Step(
        name,
        mapper or ["cat"],
        combiner,
        reducer,
        inputs=table.strings("inputs") or names[-1:] or [JOB_INPUT],
        reducers=table.count("reducers", 0),
        ordering=ordering,
        side=table.settings("side"),
        properties=_properties(top) | _properties(table),
        require=[_bound(bound) for bound in table.tables("require")],
        feedback=table.get("feedback", str),
        carry={variable: _counter(table, counter) for variable, counter in table.settings("carry").items()},
    )
    _read_loop(table, step)
    written = [other.formats.output for other in earlier if other.name in step.inputs]
    step.formats, of_formats = read_formats(table, "text" if JOB_INPUT in step.inputs else max(written, default="text"))
    step.properties = of_formats | step.properties
    step.split, step.per_key = table.get("split", bool), table.get("per_key", bool)
    if step.per_key and not reducer:
        raise table.error("`per_key` says how a reducer behaves, and this step has none.")
    if step.split is False and step.formats.input == "n_lines":
        raise table.error("`split = false` gives one map for each file, which n_lines input does not.")
    step.output_by = read_output_by(table)
    step.total_order = bool(table.get("total_order", bool))
    if step.total_order and ("partition" in table.values or step.reducers == 0):
        raise table.error("`total_order` needs reducers, and chooses their keys itself, without `partition`.")
    for needed in sorted(step.needs - set(names)):
        raise table.error(f"`{needed}` is not an earlier step." + did_you_mean(needed, [*names, JOB_INPUT]))
    if JOB_INPUT in step.side.values() or not all(re.fullmatch(r"\w[\w.-]*", link) for link in step.side):
        raise table.error('`side` gives plain file names to earlier steps\' outputs: side = { NAME = "STEP" }.')
    return step


def _command(table: Table, role: str, folder: Path | None) -> list[str]:
    """Return a role's words. In a job of one step, the default is the script that is named after the role."""
    text = table.get(role, str)
    if text is None:
        script = folder and _script_for(role, folder)
        if folder and not script and role != "combiner":
            _refuse_misnamed(role, folder, table)
        return [script] if script else []
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise table.error(f"`{role}` cannot be cut into words: {error}.") from None
    if {"|", ">", "<", "&&"} & set(words):
        raise table.error(f"Hadoop runs the {role} without a shell. Write {role} = \"sh -c '...'\".")
    return words


def _refuse_misnamed(role: str, folder: Path, table: Table) -> None:
    """Refuse a script such as `maper.py`, since running the job without it would give a wrong result."""
    named = " ".join(str(table.values.get(other, "")) for other in ROLES)
    for path in sorted(folder.iterdir()):
        is_close = (path.stem.lower() == "map" and role == "mapper") or closest(path.stem, [role], likeness=0.85)
        if is_close and path.suffix in INTERPRETERS and path.name not in named:
            raise UsageError(
                f"{path} looks like the {role}. Rename it {role}{path.suffix}, or in job.toml write "
                f'{role} = "{path.name}" ({role} = "" for none).'
            )


def _properties(table: Table) -> dict[str, str]:
    variables = table.settings("env")
    for name in variables:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise table.error(f"`{name}` cannot be a variable's name. Hadoop's properties belong in `conf`.")
    return table.settings("conf") | variables


def _read_loop(table: Table, step: Step) -> None:
    step.rounds = table.count("rounds", 1) or 1
    for until in table.tables("until"):
        if "rounds" in table.values or step.until or "max_rounds" not in until.values:
            raise table.error("a loop has either `rounds`, or one `until` with `max_rounds` inside it.")
        step.until, step.rounds = _bound(until, "max_rounds"), until.count("max_rounds", 1) or 1
    if step.feedback and step.feedback not in step.side:
        raise table.error(f"`feedback` must name one of the step's `side` files, not {step.feedback}.")


def _bound(table: Table, *more_keys: str) -> Bound:
    table.allow_only(("counter", "at_least", "at_most", *more_keys))
    bound = Bound(
        _counter(table, table.get("counter", str) or ""), table.get("at_least", int), table.get("at_most", int)
    )
    if bound.at_least is None and bound.at_most is None:
        raise table.error("give `at_least` or `at_most`.")
    return bound


def _counter(table: Table, text: str) -> Key:
    if text.count(",") != 1:
        raise table.error(f'a counter is written "group,name", not {text!r}.')
    group, name = text.split(",")
    return group, name


def write_new_job(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists. Choose another name.")
    template, skipped = Path(__file__).parent.parent / "template", shutil.ignore_patterns("__pycache__")
    shutil.copytree(template, folder, ignore=skipped, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for script in ("mapper.py", "reducer.py"):
        (folder / script).chmod(0o755)
