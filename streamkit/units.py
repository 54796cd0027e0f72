"""Byte sizes as people write and read them."""

import re

from streamkit.errors import UsageError

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30


def parse_size(text: str, setting: str) -> int:
    """Read `65536`, `256M`, `1.5g` or `2GiB`. Every suffix is a power of 1024."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?", text.strip().lower())
    if not match:
        raise UsageError(f"{setting} must be a size such as 256M or 2G, not {text!r}.")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def format_size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.1f}".removesuffix(".0") + f" {unit}"
        size /= 1024
    return f"{size:.1f} TiB"
