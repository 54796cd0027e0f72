"""Unpacking -archives."""

import os
import tarfile
import zipfile
import zlib
from pathlib import Path

from streamkit.errors import DataError


def unpack(archive: str, folder: Path) -> bool:
    """Unpack the kinds that Hadoop does, and say whether this is one. Nothing lands outside `folder`."""
    try:
        if archive.lower().endswith((".zip", ".jar")):
            with zipfile.ZipFile(archive) as zipped:
                for name in zipped.namelist():
                    _refuse_outside(archive, folder, name)
                folder.mkdir()
                zipped.extractall(folder)
        elif archive.lower().endswith((".tar", ".tar.gz", ".tgz")):
            folder.mkdir()
            with tarfile.open(archive) as tarred:
                tarred.extraction_filter = lambda member, _: member  # _unpack_member does the checking
                for member in tarred:
                    _unpack_member(archive, tarred, member, folder)
        else:
            return False
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise DataError(f"The archive {archive} cannot be unpacked: {str(error).splitlines()[0]}") from None
    return True


def _unpack_member(archive: str, tarred: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """A symbolic link may point anywhere, as those of a packed environment do, but nothing is written through it."""
    _refuse_outside(archive, folder, member.name)
    if member.islnk():
        _refuse_outside(archive, folder, member.linkname)
    if not member.isdev():
        tarred.extract(member, folder, set_attrs=False)


def _refuse_outside(archive: str, folder: Path, name: str) -> None:
    if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
        raise DataError(f"The archive {archive} has an entry that would land outside its folder: {name}")
