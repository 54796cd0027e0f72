"""Copies of a job's shipped files, and the task folders that link to them as on YARN."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from streamkit.diagnose.shipping import observe_first_line, observe_links, observe_unshipped
from streamkit.errors import UsageError
from streamkit.events import Observe
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.paths import is_remote
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.shipping import SNAPSHOT_FOLDER
from streamkit.units import MIB

if TYPE_CHECKING:
    from streamkit.process.python_scripts import PythonScript

_INTERPRETER = re.compile(
    r"(python|pypy|perl|ruby|php|lua|tclsh)[\d.]*|(ba|da|z|k)?sh|[gmn]?awk|sed|node|nodejs|Rscript|julia|java|jq"
)
_READS_SCRIPT_AFTER_F = re.compile(r"[gmn]?awk|sed|jq")


class Program(NamedTuple):
    role: str  # mapper, combiner or reducer
    command: str
    argv: list[str]  # A relative argv[0] is looked for in the task's folder only.

    @property
    def is_cat(self) -> bool:
        return self.argv in (["/bin/cat"], ["/usr/bin/cat"])

    @property
    def output_name(self) -> str:
        return f"The output of the {self.role} `{self.command}`"


class Cache:
    """Read-only copies of a step's shipped files. Tasks use these, so they cannot change the user's own.

    A command line's copies each have a folder of their own, as on YARN. A job folder's lie side by side.
    """

    def __init__(self, job: StreamingJob, folder: Path, job_folder: Path | None, observe: Observe) -> None:
        self.folder = folder
        self._side_by_side = folder / "0"
        self._observe = observe
        self.in_place = job.conf.is_local_mode
        self.links: dict[str, str] = {}  # name in the task's folder -> copy
        self.originals: dict[str, str] = {}  # copy -> what it was made from, unless that was unpacked
        self.may_debug = False  # whether any script's source can open a debugger
        self._copies = 0
        self._python_scripts: dict[str, PythonScript | None] = {}  # by command
        self._job_folder = job_folder
        for entry in job.archives:
            self._add(entry, is_archive=True)
            if not job_folder:  # `submit` looks at a job folder's archives itself.
                observe_links(entry.path, observe)
        for entry in job.files:
            self._add(entry, is_archive=False)

    def program(self, role: str, command: str) -> Program:
        argv = split_command(command)
        if not argv:
            raise UsageError(f"The {role} is an empty command.")
        if "/" in argv[0] and _INTERPRETER.fullmatch(os.path.basename(argv[0])) and not self._is_shipped(argv[0]):
            argv[0] = os.path.abspath(argv[0])  # One such as .venv/bin/python works only where it lies.
        for place in {0, _script_argument(argv)}:
            argv[place] = self._provide(argv[place], role, to_execute=not place)
        if not self.in_place and not self._job_folder and (script := self.links.get(os.path.normpath(argv[0]))):
            observe_first_line(script, role, self._observe)
        if not os.path.isabs(argv[0]) and not self._is_shipped(argv[0]):
            argv[0] = os.path.abspath(found) if (found := shutil.which(argv[0])) else argv[0]
        self.may_debug |= any(_can_debug(word) for word in argv)
        return Program(role, command, argv)

    def python_script(self, program: Program, folder: str, variables: dict[str, str]) -> "PythonScript | None":
        """Describe a program that a fork could run. All of a step's task folders are alike, so this is done once."""
        from streamkit.process.python_scripts import python_script

        if program.command not in self._python_scripts:
            self._python_scripts[program.command] = (
                None if self.in_place else python_script(program.argv, folder, variables)
            )
        return self._python_scripts[program.command]

    def fill(self, task_folder: str) -> list[str]:
        """Link the shipped files into a folder, except where a name is taken. Return the links."""
        made = []
        for name, copy in self.links.items():
            link = os.path.join(task_folder, name)
            if "/" in name:
                os.makedirs(os.path.dirname(link), exist_ok=True)
            with suppress(FileExistsError):
                os.symlink(copy, link)
                made.append(link)
        return made

    def written_in(self, task_folder: str) -> str | None:
        """Return a file that a task has left in its folder, or beside a job folder's scripts."""
        return next(chain(self._new_files(task_folder), self._new_files(str(self._side_by_side))), None)

    def _new_files(self, top: str, inner: str = "") -> Iterator[str]:
        """Yield the files that were not shipped. Hidden files, tmp/ and Python's caches do not count."""
        with suppress(OSError):
            for name in sorted(os.listdir(os.path.join(top, inner))):
                path = os.path.join(top, relative := os.path.join(inner, name))
                is_expected = relative in self.links or relative == "tmp" or name.startswith((".", "__pycache__"))
                if not is_expected and not os.path.islink(path):
                    yield from [relative] if os.path.isfile(path) else self._new_files(top, relative)

    def _is_shipped(self, path: str) -> bool:
        relative = Path(os.path.normpath(path))
        return any(str(name) in self.links for name in (relative, *relative.parents))

    def _provide(self, path: str, role: str, to_execute: bool) -> str:
        """Copy a script that lies here but was not shipped, and return the path by which to run it."""
        if os.path.isabs(path) and not self.in_place and not self._job_folder:
            observe_unshipped(path, role, self._observe)
        if os.path.isabs(path) or not os.path.isfile(path):
            return path
        if self.in_place:
            # Hadoop would set the run bit on the user's file.
            needs_copy = to_execute and not os.access(path, os.X_OK)
            return self._copy(os.path.abspath(path)) if needs_copy else os.path.abspath(path) if to_execute else path
        if self._is_shipped(path):
            return path
        name = os.path.normpath(path)
        plain = os.path.basename(name)
        rename = "" if name == plain else f", and call it as {plain}"
        self._observe("unshipped script", role=role, path=path, rename=rename)
        if name.startswith("../"):
            return self._copy(os.path.abspath(path))
        self._add(Shipped(os.path.abspath(path), name), is_archive=False)
        return path

    def _add(self, entry: Shipped, is_archive: bool) -> None:
        if entry.name not in self.links:
            place = self._side_by_side / entry.name if self._job_folder else None
            copy = self.links[entry.name] = self._copy(entry.path, is_archive, place)
            is_of_the_job = f"/{SNAPSHOT_FOLDER}/" in entry.path
            if self._job_folder and copy in self.originals and is_of_the_job:
                self.originals[copy] = str(self._job_folder / entry.name)

    def _copy(self, path: str, is_archive: bool = False, place: Path | None = None) -> str:
        self._copies += 1
        own_folder = self.folder / str(self._copies)
        copy = place if place and not os.path.lexists(place) else own_folder / os.path.basename(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if is_remote(path):
            path = _downloaded(path, own_folder / ".streamkit-download")
        if os.path.isdir(path):
            ours = shutil.ignore_patterns(".streamkit-*", "streamkit-scratch-*")  # It may hold this very copy.
            shutil.copytree(path, copy, copy_function=shutil.copyfile, ignore=ours, ignore_dangling_symlinks=True)
            self.originals[str(copy)] = path
        elif not (is_archive and _unpack(path, copy)):
            shutil.copyfile(path, copy)
            self.originals[str(copy)] = path
        files = [os.path.join(folder, name) for folder, _, names in os.walk(copy) for name in names]
        for file in files if copy.is_dir() else [str(copy)]:
            if not os.path.islink(file):
                os.chmod(file, 0o555)
                if not is_archive and (file.endswith(".py") or file == str(copy)):
                    self.may_debug |= _can_debug(file)
        return str(copy)


def _downloaded(uri: str, folder: Path) -> str:
    from streamkit.storage.stores import store_of

    folder.mkdir(parents=True)
    store_of(uri).download(uri, target := str(folder / os.path.basename(uri)))
    return target


def _can_debug(word: str) -> bool:
    """Say whether a command's word, or the small file that it names, mentions a debugger."""
    source = os.fsencode(word)
    with suppress(OSError):
        if os.path.isfile(word) and os.path.getsize(word) < MIB:
            source = Path(word).read_bytes()
    return bool(re.search(rb"breakpoint\b|set_trace\b|\bpdb\b", source))


def _script_argument(argv: list[str]) -> int:
    """Return the index of the script that an interpreter is given, or 0 if there is none."""
    names = [os.path.basename(word) for word in argv]
    first = next((n for n, word in enumerate(argv) if names[n] != "env" and "=" not in word), 0)
    if not _INTERPRETER.fullmatch(names[first]):
        return 0
    for place in range(first + 1, len(argv)):
        if _READS_SCRIPT_AFTER_F.fullmatch(names[first]):
            if argv[place - 1] == "-f":
                return place
        elif argv[place] in ("-c", "-e", "-m"):
            break
        elif os.path.isfile(argv[place]):
            return place
    return 0


def _unpack(archive: str, folder: Path) -> bool:
    from streamkit.process.archives import unpack  # tarfile and zipfile take 10 ms to import.

    return unpack(archive, folder)
