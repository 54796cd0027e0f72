"""Which of a job folder's files go to the tasks, and how its scripts are started there."""

import io
import os
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from streamkit.errors import UsageError, did_you_mean
from streamkit.job.functions import function_file, with_imports
from streamkit.job.model import Job, Step
from streamkit.job.step_keys import Table
from streamkit.storage.local import cache_folder

LIBRARY_ZIP = "streamkit-task.zip"
SNAPSHOT_FOLDER = ".streamkit-snapshot"
_NEVER_SHIPPED = ("__pycache__", ".streamkit-", "streamkit-scratch-")  # prefixes of folders' names
# A script that has no #! line is started by its suffix.
INTERPRETERS = {
    ".py": ["python3"],
    ".sh": ["sh"],
    ".awk": ["awk", "-f"],
    ".sed": ["sed", "-f"],
    ".pl": ["perl"],
    ".rb": ["ruby"],
    ".js": ["node"],
    ".R": ["Rscript"],
}


def files_to_ship(folder: Path, steps: list[Step], top: Table, whole_folder: bool = True) -> list[str]:
    """Return the scripts that steps name, what `files` lists, and a whole folder's top-level modules and packages."""
    files = [name for step in steps for name in scripts_of(step, folder)]
    if whole_folder:
        files += [path.name for path in sorted(folder.glob("*.py")) if path.is_file()]
        files += [path.parent.name for path in sorted(folder.glob("*/__init__.py"))]
    else:
        files += [each for name in files if name.endswith(".py") for each in with_imports(folder, name)]
    for pattern in top.strings("files"):
        if os.path.isabs(pattern) or ".." in Path(pattern).parts or not Path(pattern).parts:
            raise top.error(f"`files` takes paths inside the job's folder, not {pattern}. A symbolic link will do.")
        if any("**" in part and part != "**" for part in Path(pattern).parts):
            raise top.error(f"`files` lists {pattern}, but `**` must stand alone between slashes, as in **/*.txt.")
        matches = [folder / pattern] if os.path.exists(folder / pattern) else sorted(folder.glob(pattern))
        matches = [path for path in matches if path != folder]
        if not matches:
            raise top.error(f"`files` lists {pattern}, which is not there." + did_you_mean(pattern, os.listdir(folder)))
        files += [str(path.relative_to(folder)) for path in matches]
    # What lies in a shipped folder goes with it.
    return [name for name in dict.fromkeys(files) if not any(str(parent) in files for parent in Path(name).parents)]


def scripts_of(step: Step, folder: Path) -> Iterator[str]:
    """Yield the files of the job that the step's commands name."""
    for role, words in step.commands.items():
        if file := function_file(words):
            yield from with_imports(folder, file)
            continue
        for place, word in enumerate(words):
            if os.path.isabs(word):
                continue
            if os.path.isfile(folder / word):
                if ".." in Path(word).parts:
                    raise UsageError(f"The {role} {word} must lie in {folder}. A symbolic link will do.")
                yield os.path.normpath(word)
            elif not place and Path(word).suffix in INTERPRETERS:
                advice = did_you_mean(word, os.listdir(folder))
                raise UsageError(f"The {role} of step {step.name} is {word}, which is not in {folder}.{advice}")


def command_line(words: list[str], folder: Path, python: str | None) -> str:
    """Quote a command for Hadoop's way of cutting it. `python` overrides the #! line of a Python script."""
    script = folder / words[0]
    if not os.path.isabs(words[0]) and script.is_file():
        with script.open("rb") as file:
            first_line = file.readline(200).removeprefix(b"\xef\xbb\xbf")
        has_own = first_line.startswith(b"#!")
        if python and (b"python" in first_line if has_own else script.suffix == ".py"):
            words = [python, *words]
        elif not has_own:
            words = [*INTERPRETERS.get(script.suffix, []), *words]
    elif python and words[0] in ("python", "python3"):
        words = [python, *words[1:]]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if not word or ("'" in word and '"' in word):
        raise UsageError(f"Hadoop cannot pass {word!r} as one argument. Put the command in a script.")
    if "'" in word:
        return f'"{word}"'
    return f"'{word}'" if " " in word or '"' in word else word


def shipped_paths(job: Job, names: list[str]) -> Iterator[Path]:
    """Yield every file under those names. Links are followed, as they are when the files are shipped."""
    for name in names:
        yield from _files_under(job.source / name, ())


def _files_under(path: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and not path.name.startswith(_NEVER_SHIPPED):
        if path.resolve() in ancestors:
            raise UsageError(f"{path} links to a folder that holds it, so it cannot be shipped.")
        for inner in sorted(path.iterdir()):
            yield from _files_under(inner, (*ancestors, path.resolve()))


def snapshot(job: Job, folder: Path) -> Job:
    """Copy the job's files into an empty folder, and return the job that ships those copies."""
    list(shipped_paths(job, job.files))  # This refuses a circle of links, which the copy would follow.
    for name in job.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if (job.source / name).is_dir():
            skipped = shutil.ignore_patterns(*(f"{prefix}*" for prefix in _NEVER_SHIPPED))
            shutil.copytree(job.source / name, folder / name, ignore=skipped, ignore_dangling_symlinks=True)
        else:
            shutil.copy(job.source / name, folder / name)
    return replace(job, shipped_from=folder)


def calls_functions(step: Step) -> bool:
    return any(map(function_file, step.commands.values()))


def uses_library(job: Job) -> bool:
    if any(calls_functions(step) or step.output_by or step.formats.is_read_by_streamkit for step in job.steps):
        return True
    scripts = {job.folder / name for step in job.steps for name in scripts_of(step, job.folder)}
    sources = (path for path in shipped_paths(job, job.files) if path.suffix == ".py" or path in scripts)
    return any(b"streamkit" in path.read_bytes() for path in sources)


def library_for(job: Job, folder: Path | None) -> str | None:
    """Write the task library's zip if the job needs it: into `folder`, or else where printed commands will find it."""
    if not uses_library(job):
        return None
    content = library_zip()
    path = (folder or cache_folder() / f"library-{zlib.crc32(content):08x}") / LIBRARY_ZIP
    if not path.exists():  # Hadoop fails a job whose files change while it starts.
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{os.getpid()}.new")
        unfinished.write_bytes(content)
        unfinished.replace(path)
    return str(path)


def library_zip() -> bytes:
    """Return a zip that holds only what tasks import, and can be put on PYTHONPATH."""
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("streamkit/__init__.py"), b"")
        package = Path(__file__).parent.parent
        for name in ("task.py", "node_files.py"):
            archive.writestr(zipfile.ZipInfo(f"streamkit/{name}"), (package / name).read_bytes())
        for path in sorted(package.glob("tables/*.py")):
            archive.writestr(zipfile.ZipInfo(f"streamkit/tables/{path.name}"), path.read_bytes())
    return buffer.getvalue()
