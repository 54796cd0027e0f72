"""The `-k` options of KeyFieldBasedComparator and KeyFieldBasedPartitioner."""

import re
from typing import NamedTuple

from streamkit.errors import UsageError

_NUMBER = r"(\+?[0-9]+)"
_POSITION = rf"{_NUMBER}(?:\.{_NUMBER})?([nr]*)"
_SPEC = re.compile(rf"{_POSITION}(?:,{_POSITION})?")
_GLOBAL_FLAGS = ("-n", "-r", "-nr")


class KeySpec(NamedTuple):
    """A range within the key. Fields and characters count from 1, and a last one of 0 means "to the end"."""

    first_field: int = 1
    first_char: int = 1
    last_field: int = 0
    last_char: int = 0
    numeric: bool = False
    reverse: bool = False


class KeyOptions(NamedTuple):
    specs: tuple[KeySpec, ...]
    ignored: tuple[str, ...]  # words that Hadoop passes over in silence


def parse_key_options(options: str) -> KeyOptions:
    """Read options as Hadoop does. Only an empty string gives no specs."""
    if not options:
        return KeyOptions((), ())
    specs, ignored, global_flags = [], [], ""
    words = iter(options.split())
    for word in words:
        if word in _GLOBAL_FLAGS:
            global_flags += word
        elif word.startswith("-k") and (text := word[2:] or next(words, "")):
            specs.append(_parse_spec(text))
        else:
            ignored.append(word)
    inherited = [
        spec if spec.numeric or spec.reverse else _with_flags(spec, global_flags) for spec in specs or [KeySpec()]
    ]
    return KeyOptions(tuple(inherited), tuple(ignored))


def _parse_spec(text: str) -> KeySpec:
    match = _SPEC.fullmatch(text)
    if not match:
        raise UsageError(
            f"-k{text} is not a key spec. Write -kFIELD[.CHAR][,FIELD[.CHAR]], "
            "with n (numeric) and r (reverse) as the only letters, as in -k2,2nr."
        )
    first_field, first_char, flags, last_field, last_char, more_flags = match.groups("")
    spec = KeySpec(int(first_field), int(first_char or 1), int(last_field or 0), int(last_char or 0))
    if max(spec) >= 1 << 31:
        raise UsageError(f"-k{text} has a number that is too large.")
    return _with_flags(spec, flags + more_flags)


def _with_flags(spec: KeySpec, flags: str) -> KeySpec:
    return spec._replace(numeric="n" in flags, reverse="r" in flags)
