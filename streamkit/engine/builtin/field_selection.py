"""FieldSelectionMapReduce, which picks fields as the key and the value by a spec such as `1,3:0,4-`."""

import os
import re
from typing import NamedTuple

import numpy as np

from streamkit.columns.java_text import java_strings
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Ints, Spans, Strings, column_values, compute, join
from streamkit.columns.writables import NULL, TEXT, TEXTS, Types, nulls
from streamkit.engine.builtin.registry import Mapper, Reducer
from streamkit.errors import Unsupported, UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf

# A separator is a regular expression. Java and Arrow agree on characters and simple classes, which may repeat, in
# groups and alternatives. Anchors are refused, since Arrow starts matching afresh after each separator.
_ESCAPE = r"\\[tdws -/:-@\[-`{-~]"
_ATOM = rf"[^\\\[\](){{}}^$|?*+]|{_ESCAPE}|\[\^?(?:[^\\\[\]&]|{_ESCAPE})+\]"
_PLAIN_PATTERN = rf"(?:(?:{_ATOM})(?:[?*+]|\{{\d\d?(?:,\d?\d?)?\}})?|[(|)])+"
_AS_IN_JAVA = {".": r"[^\n\r\x{85}\x{2028}\x{2029}]", r"\s": "[[:space:]]"}


def _arrow_pattern(separator: str) -> str:
    try:
        is_plain = re.fullmatch(_PLAIN_PATTERN, separator) and not re.match(separator, "")
    except re.error:
        is_plain = False
    if not is_plain:
        raise Unsupported(f"Cutting fields at the regular expression {separator}")

    def translated(atom: re.Match[str]) -> str:
        if atom[0][0] == "[":
            return re.sub(r"\\.", lambda escape: "[:space:]" if escape[0] == r"\s" else escape[0], atom[0])
        return _AS_IN_JAVA.get(atom[0], atom[0])

    return re.sub(_ATOM, translated, separator)


class _Choice(NamedTuple):
    fields: list[int]
    all_from: int | None  # the start of an open range

    @classmethod
    def parse(cls, spec: str) -> "_Choice":
        fields: list[int] = []
        all_from = None
        for item in filter(None, spec.split(",")):
            if not (match := re.fullmatch(r"(\d{0,4})(-?)(\d{0,4})", item)):
                raise UsageError(f"{item!r} is not a field, a range such as 1-3 or an open range such as 2-.")
            if match[2] and not match[3]:
                all_from = int(match[1] or 0)
            else:
                fields += range(int(match[1] or 0), int(match[3] or match[1]) + 1)
        return cls(fields, all_from)


class _Selector:
    def __init__(self, conf: Conf, spec: bytes) -> None:
        separator = os.fsdecode(conf.selection_separator)
        self.separator = separator.encode()
        self._last_character = len(separator[-1].encode())
        self._is_literal = not set(separator) & set(r".$|()[{^?*+\\")
        self._pattern = separator if self._is_literal else _arrow_pattern(separator)
        keys, _, values = os.fsdecode(spec).partition(":")
        self._keys, self._values = _Choice.parse(keys)._replace(all_from=None), _Choice.parse(values.partition(":")[0])

    def select(self, lines: Spans) -> tuple[Spans | None, Spans | None]:
        """Return the keys and the values. Either is None if the spec names no field for it."""
        kernel = "split_pattern" if self._is_literal else "split_pattern_regex"
        text = java_strings(lines).pack().to_arrow().view("string")
        lists = compute(kernel, [text], "SplitPatternOptions", pattern=self._pattern)
        fields, bounds = Strings.from_arrow(lists.values), column_values(lists.offsets, np.int32)
        # String.split drops the empty fields at the end, but gives an empty line one empty field.
        ends = np.maximum.reduceat((fields.lengths > 0) * np.arange(1, fields.size + 1), bounds[:-1])
        ends = np.maximum(ends, bounds[:-1] + (lines.lengths == 0))
        # Each field gets a separator after it. An extra last row, of a separator alone, stands for a missing field.
        ended = join(Strings(fields.data, np.append(fields.offsets, fields.offsets[-1])).spans, self.separator)
        keys, values = (self._joined(choice, ended, bounds[:-1], ends) for choice in (self._keys, self._values))
        return keys, values

    def _joined(self, choice: _Choice, ended: Strings, firsts: Ints, ends: Ints) -> Spans | None:
        columns = [ended.spans.pick(np.where(firsts + n < ends, firsts + n, ended.size - 1)) for n in choice.fields]
        if choice.all_from is not None:
            starts = ended.offsets.take(np.minimum(firsts + choice.all_from, ends))
            columns.append(Spans(ended.data, starts, ended.offsets.take(ends) - starts))
        if not columns:
            return None
        joined = join(*columns).spans
        # Hadoop removes only the last character of the final separator.
        return joined._replace(lengths=np.maximum(joined.lengths - self._last_character, 0))


def mapper(conf: Conf) -> Mapper:
    selector = _Selector(conf, conf.map_selection)
    ignores_key = conf.input_format == classes.TEXT_INPUT

    def select(pairs: Pairs) -> Pairs:
        values = pairs.types.value.as_text(pairs.values)
        keys, values_ = selector.select(
            values if ignores_key else join(pairs.types.key.as_text(pairs.keys), values).spans
        )
        chosen = [column for column in (keys, values_) if column is not None] + [Spans.repeated(b"", values.size)] * 2
        return Pairs(chosen[0], chosen[1], TEXTS)

    return select


def reducer(conf: Conf) -> Reducer:
    selector = _Selector(conf, conf.reduce_selection)

    def select(pairs: Pairs) -> Pairs:
        pairs.require("FieldSelectionMapReduce", TEXT, TEXT)
        columns = selector.select(join(pairs.keys, selector.separator, pairs.values).spans)
        keys, values = (column or nulls(pairs.keys.size) for column in columns)
        return Pairs(keys, values, Types(*(TEXT if column else NULL for column in columns)))

    return lambda records: map(select, records)
