"""What a task's folder lacks on a cluster: programs that are not shipped, and paths and links in archives."""

import os
import re
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from streamkit.events import Failure, Observe
from streamkit.hadoop.flags import split_command

ON_EVERY_NODE = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/local/bin/", "/opt/")
_ZIPS, _TARS = (".zip", ".jar"), (".tar", ".tar.gz", ".tgz")
_NOT_THERE = re.compile(r"No such file|[Cc]an(not|'t) (open|load|find|locate)|not found|ENOENT|does not exist")
_OWN_FOLDER = r"/(?:job_local\w+|filecache)/\d+"  # It holds the copy of one shipped file.


def environment_of(program: str | Path) -> Path | None:
    """Return the venv or conda environment in whose `bin` a program lies."""
    home = Path(program).parent.parent
    is_environment = os.path.exists(home / "pyvenv.cfg") or os.path.exists(home / "conda-meta")
    return home if is_environment and Path(program).parent.name == "bin" else None


def observe_unshipped(path: str, role: str, observe: Observe) -> None:
    """Warn of a program or a script that is used where it lies on this machine, unless nodes have such a path too."""
    if path.startswith(ON_EVERY_NODE) or not os.path.isfile(path):
        return
    name = os.path.basename(path)
    if home := environment_of(path):
        observe("unshipped environment", role=role, path=path, home=home, name=name)
    else:
        observe("unshipped path", role=role, path=path)


def observe_first_line(script: str, role: str, observe: Observe) -> None:
    """Warn of a #! line that names an interpreter which only this machine has."""
    with suppress(OSError), open(script, "rb") as file:
        match = re.match(rb"#![ \t]*(/\S+)", file.readline(4096))
        if match and os.path.isfile(path := os.fsdecode(match[1])) and not path.startswith(ON_EVERY_NODE):
            observe("unshipped path", role=role, path=f"{path} in its #! line")


def observe_links(archive: str, observe: Observe) -> None:
    """Warn of the first link in an archive that will not lead to the archive's own files on a node."""
    for name, target in _entries(archive).items():
        if target and archive.lower().endswith(_ZIPS):
            return observe("link in zip", archive=os.path.basename(archive), name=name)
        if target and os.path.normpath(os.path.join(os.path.dirname(name), target)).startswith(("/", "../")):
            return observe("link leaves archive", archive=os.path.basename(archive), name=name, target=target)
    return None


def top_folder_advice(paths: Iterable[str], shipped: Mapping[str, Path]) -> str | None:
    """Return the fix for a path into an archive that leaves out the folder in which the archive holds it."""
    for path in paths:
        name, _, rest = os.path.normpath(path).partition("/")
        entries = _entries(str(shipped[name])) if rest and name in shipped else {}
        if rest in entries:
            continue
        if len(found := [entry for entry in entries if entry.endswith(f"/{rest}")]) == 1:
            top = found[0].removesuffix(f"/{rest}")
            return (
                f"{shipped[name].name} holds its files in the folder {top}, so there is no {name}/{rest}: "
                f"write {name}/{found[0]}, or pack the archive from inside {top}."
            )
    return None


def misplaced_file(failure: Failure, shipped: Mapping[str, Path], is_job_folder: bool) -> str | None:
    """Return the fix for a file that is shipped, but does not lie where a failed task looked for it."""
    words = split_command(failure.command)
    said = f"{words[0]}: {failure.detail}" if failure.reason == "start" else failure.stderr
    complaints = "\n".join(filter(_NOT_THERE.search, said.splitlines()))
    if not complaints:
        return None
    paths = re.findall(r"""[^\s'"`‘’:(),]+""", complaints)  # noqa: RUF001
    paths = [re.sub(r"^/.*/(?:attempt|container)_\w+/", "", path) for path in paths]
    return top_folder_advice(paths, shipped) or (None if is_job_folder else _sibling_advice(words, complaints, shipped))


def ship_together(name: str, script: str) -> str:
    """Return the fix for a command line whose script looks for a file beside itself."""
    return (
        f"{script} looks for {name} beside its own copy, but Hadoop keeps each shipped file apart: put both in one "
        f"folder, such as app, add app to -files, and call the script as app/{script}."
    )


def _sibling_advice(words: list[str], complaints: str, shipped: Mapping[str, Path]) -> str | None:
    script = next((name for name in map(os.path.normpath, words) if name in shipped), None)
    sought = re.findall(rf"""{_OWN_FOLDER}/(?:\./)?([^\s'"`:(),]+)""", complaints)
    sought += re.findall(r"Cannot find module '\./([^']+)'", complaints)
    sought += re.findall(rf"Can't locate (\S+) in @INC .*{_OWN_FOLDER}[ )]", complaints)
    for path in sought if script else ():
        top, _, rest = path.partition("/")
        for name, source in shipped.items():
            is_meant = name in (top, *(top + suffix for suffix in (".js", ".json", ".rb")))
            is_there = not rest or any((source / rest).parent.glob(f"{os.path.basename(rest)}*"))
            if is_meant and is_there and name != script:
                return ship_together(name, script or "")
    return None


def _entries(archive: str) -> dict[str, str]:
    """Return an archive's paths, each with its target if it is a symbolic link. Any other file has none."""
    if not archive.lower().endswith(_ZIPS + _TARS) or not os.path.isfile(archive):
        return {}
    return _read_entries(archive, os.stat(archive).st_ctime_ns)


@lru_cache(maxsize=8)
def _read_entries(archive: str, version: int) -> dict[str, str]:
    import tarfile
    import zipfile

    try:
        if archive.lower().endswith(_TARS):
            with tarfile.open(archive) as tarred:
                return {os.path.normpath(each.name): each.linkname if each.issym() else "" for each in tarred}
        with zipfile.ZipFile(archive) as zipped:
            links = {each.filename for each in zipped.infolist() if stat.S_ISLNK(each.external_attr >> 16)}
            return {
                os.path.normpath(name): os.fsdecode(zipped.read(name)) if name in links else ""
                for name in zipped.namelist()
            }
    except Exception:  # A damaged archive raises one of many kinds, and is reported when it is unpacked.
        return {}
