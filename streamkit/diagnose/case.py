"""The evidence about one failure, and how the command in hand spells a change to its job."""

import json
import os
import re
import shlex
from functools import cached_property
from pathlib import Path

from streamkit.diagnose.tracebacks import last_error
from streamkit.events import Failure
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.functions import function_file

NOT_THERE = re.compile(r"No such file|[Cc]an(not|'t) open|not found|ENOENT|does not exist")


class Case:
    """A failure with its job. `job_folder` is None for a plain command line."""

    def __init__(self, failure: Failure, job: StreamingJob, job_folder: Path | None, on_cluster: bool) -> None:
        self.failure, self.job, self.job_folder, self.on_cluster = failure, job, job_folder, on_cluster
        self.words = split_command(failure.command)
        self.home = job_folder or Path.cwd()
        self.shipped = {entry.name: Path(entry.path) for entry in reversed(job.files + job.archives)}
        self.error = last_error(failure.stderr)
        paths = (self.shipped.get(os.path.normpath(word), self.home / word) for word in self.words)
        scripts = {place: path for place, path in enumerate(paths) if text_of(path)}
        self.script_place = min(scripts, default=-1)
        self.script = scripts.get(self.script_place)
        self.source = text_of(self.script) if self.script else b""

    @property
    def script_name(self) -> str:
        """The user's script, as the command names it."""
        return function_file(self.words) or (self.words[self.script_place] if self.script else "")

    @property
    def first_line(self) -> list[str]:
        """The words of the #! line, if the command starts with a script that has one."""
        has_one = not self.script_place and self.source.startswith(b"#!")
        return os.fsdecode(self.source[2:].partition(b"\n")[0]).split() if has_one else []

    @property
    def interpreter(self) -> str:
        """The program that was started: the one in the #! line, or else the command's first word."""
        words = self.first_line or (self.words if self.script_place else ["sh"])
        return next((word for word in words if not re.fullmatch(r"(.*/)?env|-.*|\w+=.*", word)), "")

    @cached_property
    def is_one_file(self) -> bool:
        """Whether the job is one Python file. Such a job is named after the file, and no job.toml calls for it."""
        if not self.job_folder or not (file := function_file(self.words)):
            return False
        return self.words[-1] not in self._toml or self.job.conf.name == Path(file).stem != self.job_folder.name

    @cached_property
    def _toml(self) -> str:
        return os.fsdecode(text_of(self.home / "job.toml"))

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

    def original_of(self, name: str) -> str:
        """Return `own_path`, but only for a file that the task had. A missing one must not look like the user's."""
        tops = {os.path.basename(each) for each in (*self.shipped, self.script_name)}
        had_it = self.is_shipped(name) or name == self.script_name or name.partition("/")[0] in tops
        return self.own_path(name) if had_it else ""

    def is_shipped(self, name: str) -> bool:
        """Say whether a task's folder has this name, or a shipped folder that would hold it."""
        return any(str(each) in self.shipped for each in (Path(name), *Path(name).parents))

    def how_to_ship(self, name: str) -> str:
        if not self.job_folder:
            return f"add {shlex.quote(f'{name}#{name}') if '/' in name else name} to -files"
        if not self.is_one_file:
            return self._in_toml("files", _quoted(name), "[{}]")
        lines = [f"{role} = {_quoted(split_command(command)[-1])}" for role, command in self.job.commands.items()]
        lines.append(f"files = [{_quoted(name)}]")
        return (
            f"a job of one file ships only what it imports, so copy {self.script_name}, its modules and {name} to a "
            f"new folder, give that a job.toml with the lines {', '.join(f'`{line}`' for line in lines)}, and run it"
        )

    def how_to_set(self, name: str, value: str) -> str:
        """Say how to set a property or, if the name has no dot, a variable."""
        is_property = "." in name
        if not self.job_folder and not is_property:
            return f"add -cmdenv {name}={value} to the command"
        # A value that came from -D would win over one in job.toml.
        is_given = name in self.job.properties and name not in self._toml
        if not self.job_folder or self.is_one_file or is_given:
            return f"use -D {name}={value} in the command"
        entry = f"{_quoted(name) if is_property else name} = {_quoted(value)}"
        if name in self._toml:
            return f"change job.toml to say {entry}"
        return self._in_toml("conf" if is_property else "env", entry, "{{ {} }}")

    def _in_toml(self, key: str, entry: str, brackets: str) -> str:
        """TOML refuses a second line for a key, and takes a line below a [table] to be of that table."""
        top = re.split(r"(?m)^\s*\[", self._toml)[0]
        if re.search(rf"(?m)^\s*{key}\s*[=.]", top) or f"[{key}]" in self._toml:
            return f"add {entry} to `{key}` in job.toml"
        return f"add {key} = {brackets.format(entry)} to {'' if top == self._toml else 'the top of '}job.toml"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def text_of(path: Path) -> bytes:
    """Return the start of a text file, and nothing for any other path."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return b""
    with path.open("rb") as file:
        start = file.read(1 << 20)
    return b"" if b"\0" in start[:1024] else start
