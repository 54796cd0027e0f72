"""Recognising a file that is not text by its magic number.

Libraries of magic numbers lack Hadoop's formats, and take text that starts with BM or MZ for an image or a program.
"""

import re
from contextlib import suppress

from zlib_ng import zlib_ng

from streamkit.hadoop.conf import Conf

HEAD_SIZE, TAIL_SIZE = 4096, 8
SEQUENCE, AVRO = "SequenceFile", "Avro"
TABLE_FORMATS = {"Parquet": "parquet", "ORC": "orc", "RCFile": "rcfile"}  # each kind's `input_format` in job.toml
SEQUENCE_MAGIC, AVRO_MAGIC = b"SEQ\x06", b"Obj\x01"

_WIDE_BOMS = {b"\xff\xfe\0\0": "UTF-32", b"\0\0\xfe\xff": "UTF-32", b"\xff\xfe": "UTF-16", b"\xfe\xff": "UTF-16"}
_CONTROLS = bytes(range(32)).translate(None, b"\t\n\f\r\x1b")
# Text may have control bytes too: Hive puts \x01 between fields. So where a magic number is an ordinary word,
# its pattern also covers the binary fields that follow it.
_SIGNATURES = {
    # An old RCFile starts as a SequenceFile does, so its pattern comes first.
    "RCFile": rb"RCF\x01(\0|\x01.org\.)|SEQ\x06-org\.apache\.hadoop\.hive\.ql\.io\.RCFile\$KeyBuffer",
    SEQUENCE: rb"SEQ[\x01-\x06].[\w$]+\.[\w$.]+[^\n]+\0",
    AVRO: rb"Obj\x01.*(\x16avro\.schema|\x14avro\.codec)",
    "Parquet": rb"PAR1\x15|PAR[1E].*\0PAR[1E]\Z",
    "ORC": rb"ORC(\n.\x12.\x08|.\0\0|.*\x03ORC.\Z)",
    "Arrow": rb"ARROW1\0\0",
    "SQLite": rb"SQLite format 3\0",
    "NumPy": rb"\x93NUMPY",
    "HDF5": rb"\x89HDF\r\n",
    "Microsoft Office": rb"\xd0\xcf\x11\xe0",
    "PDF": rb"%PDF-\d\.\d\s.*\d 0 obj",
    "tar": rb".{257}ustar(\0|  \0)|.{99}\0([ 0-7]{6}[ 0-7\0][ \0]){3}",
    "zip": rb"PK(\x03\x04|\x05\x06|\x07\x08)",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "RAR": rb"Rar!\x1a\x07",
    "gzip": rb"\x1f\x8b\x08",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "lzma": rb"\]\0\0..(\xff{8}|.{5}\0{3})\0",
    "lzip": rb"LZIP\x01.\0",
    "lzop": rb"\x89LZO\0",
    "Unix compress": rb"\x1f\x9d",
    "zstd": rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18",
    "lz4": rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18",
    "snappy": rb"\xff\x06\0\0sNaPpY|\x82SNAPPY\0",
    "Hadoop's snappy or lz4": rb"(\0[\0-\x04](?<!\0\0(?=\0\0))..){2}",  # two sizes that are small, and not 0
    "PNG image": rb"\x89PNG\r\n",
    "JPEG image": rb"\xff\xd8\xff",
    "GIF image": rb"GIF8[79]a.{4,800}\0",
    "BMP image": rb"BM.{4}\0{4}..\0\0",
    "TIFF image": rb"II[*+]\0|MM\0[*+]",
    "icon image": rb"\0\0\x01\0.\0",
    "WebP image": rb"RIFF....WEBP",
    "image, sound or video": rb"\0\0\0.ftyp|RIFF....(WAVE|AVI )|OggS\0|fLaC\0|ID3[\x02-\x04]\0|\x1aE\xdf\xa3",
    "program": rb"\x7fELF|MZ.{60}\0\0.*PE\0\0|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe",
}


def kind_of(head: bytes, tail: bytes = b"") -> str | None:
    """Name a file's format, or return None for text, from its first HEAD_SIZE and last TAIL_SIZE bytes."""
    if encoding := next((name for bom, name in _WIDE_BOMS.items() if head.startswith(bom)), None):
        return encoding
    if head.translate(None, _CONTROLS) == head:  # Most text returns here, before any pattern is compiled.
        return None
    kinds = (kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, head + tail, re.DOTALL))
    return next(kinds, "deflate" if _is_deflated(head) else None)


def _is_deflated(head: bytes) -> bool:
    """Tell whether this starts a zlib stream. Its header can be the text `x^`, so only inflating can tell."""
    with suppress(zlib_ng.error):  # type: ignore[arg-type]
        stream = zlib_ng.decompressobj()
        stream.decompress(head)
        return stream.eof or (len(head) == HEAD_SIZE and head.decode(errors="replace").count("\ufffd") > 1)
    return False


def avro_skips(path: str, conf: Conf) -> bool:
    """Tell whether Hadoop's Avro input ignores this file because of its name."""
    return not path.endswith(".avro") and conf.avro_needs_suffix
