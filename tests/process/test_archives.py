"""Unpacking the archives that a job ships."""

import gzip
import io
import zipfile
from pathlib import Path

import pytest

from streamkit.errors import DataError
from streamkit.process.archives import unpack
from tests.support import tar_of, write


def zip_of(name, **changes):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "hello")
        for field, value in changes.items():
            setattr(archive.filelist[0], field, value)
    return buffer.getvalue()


TAR = tar_of({"a": b"a", "b": b"b"})
UNREADABLE = {
    "between members.tar": (TAR[:1024], "cut short or damaged at byte 1024"),
    "in a header.tar": (TAR[:1100], "cut short or damaged at byte 1024"),
    "damaged.tar": (TAR[:1024] + b"?" + TAR[1025:], "cut short or damaged at byte 1024"),
    "cut.tgz": (gzip.compress(TAR)[:-4], "ended before"),
    "checksum.tgz": (gzip.compress(TAR)[:-8] + bytes(8), "CRC"),
    "file as folder.tar": (tar_of({"a": b"", "a/b": b""}), "Not a directory"),
    "encrypted.zip": (zip_of("f", flag_bits=1), "f is encrypted"),
    "deflate64.zip": (zip_of("f", compress_type=9), "f is compressed with deflate64"),
    "bzip2.zip": (zip_of("f", compress_type=12), "Invalid data"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_archive_is_refused_with_its_cause(name):
    data, cause = UNREADABLE[name]
    write({name: data})
    with pytest.raises(DataError, match=f"{name} cannot be unpacked: .*{cause}"):
        unpack(name, Path("folder"))


@pytest.mark.parametrize(("stored", "name"), [("中é".encode(), "中é"), (b"caf\x82s", "caf?s")])
def test_a_zips_names_are_utf8_without_the_flag(stored, name):
    write({"a.zip": zip_of("XXXXX").replace(b"XXXXX", stored)})
    unpack("a.zip", Path("folder"))
    assert Path("folder", name).read_text() == "hello"
