"""Unpacking the zip and tar files that -archives names."""

import os
import tarfile
import zipfile
from pathlib import Path
from typing import Self

from streamkit.errors import DataError
from streamkit.units import MIB

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip's entry


class _Member(tarfile.TarInfo):
    """Refuses a missing or damaged header, which tarfile would take for the end of the archive."""

    @classmethod
    def fromtarfile(cls, tarred: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tarred)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"it is cut short or damaged at byte {tarred.offset}") from None


def unpack(archive: str, folder: Path) -> bool:
    """Unpack an archive into `folder`, and nowhere else. Return False if Hadoop would not unpack such a file."""
    try:
        if archive.lower().endswith((".zip", ".jar")):
            with zipfile.ZipFile(archive) as zipped:
                folder.mkdir()
                for entry in zipped.infolist():
                    _unpack_entry(zipped, entry, folder)
        elif archive.lower().endswith((".tar", ".tar.gz", ".tgz")):
            folder.mkdir()
            with tarfile.open(archive, tarinfo=_Member) as tarred:
                tarred.extraction_filter = lambda member, _: member  # _unpack_member does the checking.
                for member in tarred:
                    _unpack_member(tarred, member, folder)
                while tarred.fileobj and tarred.fileobj.read(MIB):
                    pass  # Reading to the end verifies gzip's checksum.
        else:
            return False
    except MemoryError:
        raise
    except Exception as error:  # tarfile, zipfile and their codecs raise some ten kinds for a damaged archive.
        cause = str(error).partition(":\n")[0] or "it ends too early"
        raise DataError(f"The archive {archive} cannot be unpacked: {cause}") from None
    return True


def _unpack_entry(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> None:
    if not entry.flag_bits & _UTF8_NAME:  # Hadoop reads every name as UTF-8, but zipfile reads these as cp437.
        entry.filename = entry.orig_filename.encode("cp437").decode(errors="replace").replace("\ufffd", "?")
    _refuse_outside(folder, entry.filename)
    if entry.flag_bits & _ENCRYPTED:
        raise ValueError(f"{entry.filename} is encrypted. Pack it again without a password.")
    try:
        zipped.extract(entry, folder)
    except NotImplementedError:
        method = "deflate64" if entry.compress_type == 9 else f"method {entry.compress_type}"
        raise ValueError(f"{entry.filename} is compressed with {method}. Pack it again with `zip -r`.") from None


def _unpack_member(tarred: tarfile.TarFile, member: tarfile.TarInfo, folder: Path) -> None:
    """A symbolic link may point anywhere, as those of a packed environment do, but nothing is written through it."""
    _refuse_outside(folder, member.name)
    if member.islnk():
        _refuse_outside(folder, member.linkname)
    if not member.isdev():
        tarred.extract(member, folder, set_attrs=False)


def _refuse_outside(folder: Path, name: str) -> None:
    if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.realpath(folder)):
        raise ValueError(f"it has an entry that would land outside its folder: {name}")
