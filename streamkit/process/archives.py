"""Unpacking -archives."""

import lzma
import os
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import Self

from streamkit.errors import DataError
from streamkit.units import MIB

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flags of a zip's entry
# RuntimeError is for a feature that zipfile lacks, and KeyError for a hard link to nothing.
_FAULTS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    KeyError,
)


class _Member(tarfile.TarInfo):
    """tarfile takes a missing or damaged header for the archive's end. Only a block of zeros is that."""

    @classmethod
    def fromtarfile(cls, tarred: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(tarred)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"it is cut short or damaged at byte {tarred.offset}") from None


def unpack(archive: str, folder: Path) -> bool:
    """Unpack the kinds that Hadoop does, and say whether this is one. Nothing lands outside `folder`."""
    try:
        if archive.lower().endswith((".zip", ".jar")):
            with zipfile.ZipFile(archive) as zipped:
                folder.mkdir()
                for entry in zipped.infolist():
                    _unpack_entry(archive, zipped, entry, folder)
        elif archive.lower().endswith((".tar", ".tar.gz", ".tgz")):
            folder.mkdir()
            with tarfile.open(archive, tarinfo=_Member) as tarred:
                tarred.extraction_filter = lambda member, _: member  # _unpack_member does the checking
                for member in tarred:
                    _unpack_member(archive, tarred, member, folder)
                while tarred.fileobj and tarred.fileobj.read(MIB):
                    pass  # gzip's checksum comes last
        else:
            return False
    except _FAULTS as error:
        cause = str(error).partition(":\n")[0] or "it ends too early"
        raise DataError(f"The archive {archive} cannot be unpacked: {cause}") from None
    return True


def _unpack_entry(archive: str, zipped: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> None:
    if not entry.flag_bits & _UTF8_NAME:  # Hadoop reads every name as UTF-8, where zipfile reads these as cp437
        entry.filename = entry.orig_filename.encode("cp437").decode(errors="replace").replace("\ufffd", "?")
    _refuse_outside(archive, folder, entry.filename)
    if entry.flag_bits & _ENCRYPTED:
        raise ValueError(f"{entry.filename} is encrypted. Pack it again without a password.")
    try:
        zipped.extract(entry, folder)
    except NotImplementedError:
        method = "deflate64" if entry.compress_type == 9 else f"method {entry.compress_type}"
        raise ValueError(f"{entry.filename} is compressed with {method}. Pack it again with `zip -r`.") from None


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
