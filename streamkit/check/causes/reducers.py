"""Why a step's result changes with the number of reducers."""

import re
import shlex
from collections.abc import Iterator

from streamkit.check.causes.probes import Script, reducer_inputs, without
from streamkit.check.trial import Setup, Trials
from streamkit.hadoop.classes import is_script

_SEPARATORS = "\t, ;|:#_/-"
_NUMBER = re.compile(rb"\s*-?[\d.]+(e[-+]?\d+)?\s*")
_MOST_PARTS = 4

Parts = list[list[bytes]]


class _Reducer:
    """The reducer alone, with all the lines that it reads when it is the only one."""

    def __init__(self, trials: Trials, lines: list[bytes]) -> None:
        self.script, self.lines = Script.reducer(trials), lines
        self._constant = self.script.constant_lines(lines) & set(self.script.on(lines).lines)

    def agrees(self, whole: list[bytes], parts: Parts) -> bool:
        """Compare one reducer with one for each part. A header that each of them prints is left out."""
        one, several = (without(self.script.on(*some), self._constant) for some in ([whole], parts))
        return not one.failure and one.agrees_with(several)

    def fault_at_an_end(self, parts: Parts) -> str:
        """Return the fault if the parts come right with a spare line before them, or with a spare key after them."""
        first, last = self.lines[0], self.lines[-1]
        ignores_first = self.agrees(self.lines, [[last, *self.lines[1:]]])
        if ignores_first and self.agrees(self.lines, [part if part[0] == first else [first, *part] for part in parts]):
            return "reducer-header"
        # A line of another part has another key, so it makes the reducer print the key that it holds.
        flushed = [part + parts[number - 1][:1] for number, part in enumerate(parts)]
        return "last-key" if first != last and self.agrees([*self.lines, first], flushed) else ""


def reducers_fault(trials: Trials, base: Setup, varied: Setup) -> tuple[str, str]:
    whole, parts = (reducer_inputs(trials, trials.sampled, setup) for setup in (base, varied))
    minds_no_input = not trials.agree(trials.sampled, base, base._replace(spare_reducer=True))
    if len(parts) <= 1:
        return "empty-reducer" if minds_no_input else "unknown", ""
    if not whole or not is_script(trials.job.reducer):
        return "unknown", ""
    reducer = _Reducer(trials, whole[0])
    alone = reducer.script.on(reducer.lines)
    if alone.failure or len(alone.lines) != len(trials.run(trials.sampled, base).lines):
        return "unknown", ""  # The reducer acts otherwise when it is run alone, so the probes would prove nothing.
    if alone.agrees_with(reducer.script.on(*parts)):
        return "empty-reducer" if minds_no_input else "unknown", ""
    if reducer.agrees(reducer.lines, parts):
        return "printed-header", "reducer"
    if fault := reducer.fault_at_an_end(parts):
        return fault, ""
    return _grouping_fault(reducer, is_keyed_by_tab=not trials.job.partitioner)


def _grouping_fault(reducer: _Reducer, is_keyed_by_tab: bool) -> tuple[str, str]:
    """The reducer needs lines that went to other reducers. Find out whether they share their leading fields."""
    lines = reducer.lines
    has_no_tab = is_keyed_by_tab and not any(b"\t" in line.rstrip(b"\t") for line in lines)
    if has_no_tab and all(map(_NUMBER.fullmatch, lines)):
        return "no-key", ""
    groupings = list(_groupings(lines))
    if has_no_tab and groupings and all(len(parts) == 1 for _, parts in groupings):
        return "no-tab", groupings[0][0]  # Every line starts with one key, as in `total 5`.
    for options, parts in groupings:
        if len(parts) > 1 and reducer.agrees(lines, parts):
            return "no-tab" if has_no_tab else "split-group", options
        if len(parts) > 1 and (fault := reducer.fault_at_an_end(parts)):
            return fault, ""
    # A result is not global if lines with different initials can go apart, as when the reducer groups by a prefix.
    by_initial = _parts(lines, [line[:1].lower() for line in lines])
    return "unknown" if len(by_initial) > 1 and reducer.agrees(lines, by_initial) else "global-result", ""


def _groupings(lines: list[bytes]) -> Iterator[tuple[str, Parts]]:
    """Yield sort(1)'s options for some leading fields, with parts that keep equal fields together."""
    for character in _SEPARATORS:
        separator = character.encode()
        fields = [line.rstrip(b"\t").split(separator) for line in lines]
        if separator != b"\t" and any(b"\t" in each[0] for each in fields):
            continue
        # The last field is the value. The coarsest grouping comes first, since it is the least likely to cut a group.
        for count in range(1, min(4, *map(len, fields))):
            option = "" if character == "\t" else f"-t{shlex.quote(character)} "
            yield f"{option}-k1,{count}", _parts(lines, [separator.join(each[:count]) for each in fields])


def _parts(lines: list[bytes], keys: list[bytes]) -> Parts:
    """Deal the lines into a few parts, given each line's key."""
    numbers = {key: number % _MOST_PARTS for number, key in enumerate(dict.fromkeys(keys))}
    parts: Parts = [[] for _ in set(numbers.values())]
    for line, key in zip(lines, keys, strict=True):
        parts[numbers[key]].append(line)
    return parts
