"""Why a step's result changes when its input is cut."""

from itertools import pairwise

from streamkit.check.causes.probes import Script, spread, without
from streamkit.check.causes.records import guesses
from streamkit.check.sample import Line
from streamkit.check.trial import Setup, Trials

_LONGEST_HEADER = 5  # A sample holds that many lines from the start of each file.


class _File:
    """One file of the sample, which is cut at chosen rows while the other files stay whole."""

    def __init__(self, trials: Trials, base: Setup, name: str) -> None:
        self._trials, self._base, self._name = trials, base, name
        self._sampled = trials.sampled or []
        self.lines = [line.text for line in self._sampled if line.file == name]
        self.mapper = Script(trials, trials.job, name)

    def pieces(self, cuts: list[int], header: int = 0) -> list[list[bytes]]:
        """Cut before each of the rows. Each piece starts with a copy of the file's first `header` lines."""
        rows = [header, *sorted({row for row in cuts if header < row < len(self.lines)}), len(self.lines)]
        return [self.lines[:header] + self.lines[start:end] for start, end in pairwise(rows)]

    def keeps_result(self, pieces: list[list[bytes]]) -> bool:
        """Say whether the step gives its usual result when each piece has a mapper of its own."""
        folder, _, name = self._name.partition("/")
        cut = [Line(f"{folder}-{number}/{name}", text) for number, piece in enumerate(pieces) for text in piece]
        start = next(row for row, line in enumerate(self._sampled) if line.file == self._name)
        lines = self._sampled[:start] + cut + self._sampled[start + len(self.lines) :]
        return self._trials.run(self._sampled, self._base).agrees_with(self._trials.run(lines, self._base))


def splits_fault(trials: Trials, base: Setup, varied: Setup, shrunk: list[Line] | None) -> tuple[str, str]:
    if varied.empty_split and not varied.cuts:
        return "empty-split", ""
    names = list(dict.fromkeys(line.file for line in [*(shrunk or []), *(trials.sampled or [])]))
    for name in names[:3]:
        file = _File(trials, base, name)
        cuts = [1 + int((len(file.lines) - 1) * share) for share in varied.cuts]
        if not file.keeps_result(file.pieces(cuts)):
            return _fault_in(file, cuts)
    return "unknown", ""


def _fault_in(file: _File, cuts: list[int]) -> tuple[str, str]:
    """The file is known to give another result when it is cut at `cuts`."""
    pieces = file.pieces(cuts)
    whole, apart = file.mapper.on(file.lines), file.mapper.on(*pieces)
    if whole.failure or whole.agrees_with(apart):
        return "unknown", ""
    if _has_header(file, cuts):
        return "header", ""
    survivors = [piece for piece in pieces if not file.mapper.on(piece).failure]
    if apart.failure and survivors and file.keeps_result(survivors):
        return "empty-split", ""
    constant = file.mapper.constant_lines(file.lines)
    if without(whole, constant).agrees_with(without(apart, constant)) and constant <= set(whole.lines):
        return "printed-header", "mapper"
    if kind := _kind_of_record(file):
        return "multi-line", kind
    # Totals take no more lines when the input is read twice, and take more when it is read in pieces.
    twice = file.mapper.on(file.lines * 2)
    if not twice.failure and len(twice.lines) == len(whole.lines) < len(apart.lines):
        return "mapper-state", ""
    return "whole-file", ""


def _has_header(file: _File, cuts: list[int]) -> bool:
    """Say whether the result comes right when each piece starts with the file's first lines."""
    for size in range(1, min(_LONGEST_HEADER + 1, len(file.lines))):
        # Two cuts one line apart cannot both lie between records of several lines.
        if file.keeps_result(file.pieces([size + 1, size + 2, *cuts], size)):
            # Lines that are a whole file by themselves would pass untested, unless the mapper ignores them.
            return len(file.lines) > size + 1 or (size == 1 and not file.mapper.on(file.lines[:1]).lines)
    return False


def _kind_of_record(file: _File) -> str:
    """Return the kind of record for which cuts between records keep the result, and cuts inside them do not."""
    for header in (0, 1):
        for kind, starts in guesses(file.lines[header:]):
            between = [header + row for row in starts]
            inside = sorted(set(range(header + 1, len(file.lines))) - set(between))
            if not between or not inside or not file.keeps_result(file.pieces(spread(between, 6), header)):
                continue
            harmless = [file.keeps_result(file.pieces([row], header)) for row in spread(inside, 4)]
            if 2 * sum(harmless) <= len(harmless):
                return kind
    return ""
