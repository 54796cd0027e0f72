"""Recognising a property that Hadoop will ignore, and whose name is almost that of one it reads."""

import re

from streamkit.errors import closest
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.conf import PROPERTIES
from streamkit.hadoop.configuration import DEFAULTS

_OF_EACH_PHASE = (
    *("mapreduce.{}.memory.mb", "mapreduce.{}.java.opts", "mapreduce.{}.cpu.vcores", "stream.num.{}.output.key.fields"),
    *("stream.{}.input", "stream.{}.output", "stream.{}.input.field.separator", "stream.{}.output.field.separator"),
)
# The names that streaming jobs commonly set. Only these are suggested.
_COMMON = {
    *map(str, PROPERTIES),
    *DEFAULTS,
    *NEW_NAMES,
    *NEW_NAMES.values(),
    *(name.format(phase) for name in _OF_EACH_PHASE for phase in ("map", "reduce")),
    "stream.map.input.ignoreKey",
    "mapreduce.job.reduce.slowstart.completedmaps",
}
# Hadoop has these too, though they look like slips.
_LOOK_ALIKES = {f"mapred.{role}.class" for role in ("mapper", "combiner", "reducer")}
# Streaming refuses these, so they are no help to anyone.
_OF_THE_NEWER_API = re.compile(r"mapreduce\.(job\.)?\w+\.class")
_SAME_WORDS = {"mapred": "mapreduce", "mappers": "maps", "mapper": "map", "reducer": "reduce", "reducers": "reduces"}


def meant_property(name: str) -> str | None:
    """Return the property that the name is a slip for. The runner's own settings are judged where they are read."""
    if "." not in name or name in _COMMON or name in _LOOK_ALIKES or name.startswith("streamkit."):
        return None
    words = _words(name)
    candidates = {
        known: _words(known)
        for known in sorted(_COMMON)
        if not known.startswith("streamkit.") and not _OF_THE_NEWER_API.fullmatch(known)
    }
    for is_slip in (_is_respelt, _has_one_typo, _lacks_one_word):
        if meant := closest(name, [known for known, right in candidates.items() if is_slip(words, right)], 0):
            return NEW_NAMES.get(meant, meant)
    return None


def _words(name: str) -> list[str]:
    return [_SAME_WORDS.get(word, word) for word in re.split(r"[._-]+", name.lower())]


def _is_respelt(words: list[str], right: list[str]) -> bool:
    """Say whether only the case, the dots or the order of the later words differ."""
    return "".join(words) == "".join(right) or (words[0] == right[0] and sorted(words) == sorted(right))


def _has_one_typo(words: list[str], right: list[str]) -> bool:
    if len(words) != len(right):
        return False
    pairs = [(word, other) for word, other in zip(words, right, strict=True) if word != other]
    return len(pairs) == 1 and all(sorted(a) == sorted(b) or closest(a, [b], 0.8) for a, b in pairs)


def _lacks_one_word(words: list[str], right: list[str]) -> bool:
    """A short name may well be the user's own, so only long ones count."""
    return len(right) > 4 and any(words == right[:place] + right[place + 1 :] for place in range(1, len(right) - 1))
