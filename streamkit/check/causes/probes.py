"""Running a step's mapper or reducer alone, on lines that are chosen to test a guess."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from streamkit.check.sample import Line
from streamkit.check.trial import WHOLE_LINES, Setup, TrialResult, Trials
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob

T = TypeVar("T")
_AS_PRINTED = "keyonlytext"
_END_OF_PART = "streamkit-end-of-part"


def mapper_alone(job: StreamingJob) -> StreamingJob:
    """Return a map-only job whose result is the mapper's lines as it printed them."""
    return replace(job, reducers=0, combiner=None, reducer=None, properties=job.properties | WHOLE_LINES)


class Script:
    """One script, which is run as a map-only job, so that it reads exactly the lines that it is given."""

    def __init__(self, trials: Trials, job: StreamingJob, file: str) -> None:
        self._trials, self._job, self._file = trials, mapper_alone(job), file

    @classmethod
    def reducer(cls, trials: Trials) -> "Script":
        of_input = ("stream.map.input", str(Conf.record_delimiter))
        properties = {name: value for name, value in trials.job.properties.items() if not name.startswith(of_input)}
        job = replace(trials.job, mapper=trials.job.reducer, input_format=classes.TEXT_INPUT, properties=properties)
        return cls(trials, job, "0/shuffled")

    def on(self, *pieces: list[bytes]) -> TrialResult:
        """Start the script once for each piece, and return all that it printed, or the first failure."""
        printed: list[bytes] = []
        for piece in pieces:
            result = self._trials.run([Line(self._file, text) for text in piece], Setup(), self._job)
            if result.failure:
                return result
            printed += result.lines
        return TrialResult(printed, read=b"\n".join(text for piece in pieces for text in piece))

    def constant_lines(self, lines: list[bytes]) -> set[bytes]:
        """Return what the script prints whichever single line it reads, such as a header."""
        probes = spread(list(dict.fromkeys(lines)), 3)
        return set.intersection(*(set(self.on([line]).lines) for line in probes)) if len(probes) > 1 else set()


def reducer_inputs(trials: Trials, lines: list[Line] | None, setup: Setup) -> list[list[bytes]]:
    """Return the lines that each reducer reads under a set-up. Reducers that read nothing are left out."""
    properties = trials.job.properties | {"stream.reduce.output": _AS_PRINTED}
    echo = replace(trials.job, reducer=f"sh -c 'cat; echo {_END_OF_PART}'", properties=properties)
    parts: list[list[bytes]] = [[]]
    for line in trials.run(lines, setup, echo).lines:
        if line.startswith(_END_OF_PART.encode()):
            parts.append([])
        else:
            parts[-1].append(line)
    return [part for part in parts if part]


def without(result: TrialResult, lines: set[bytes]) -> TrialResult:
    return result._replace(lines=[line for line in result.lines if line not in lines])


def spread(items: Sequence[T], count: int) -> list[T]:
    """Return at most `count` items, evenly spaced from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[step * (len(items) - 1) // (count - 1)] for step in range(count)]
