"""Comparing a step with `cat | mapper | sort | reducer`, which is where most jobs were first seen to work."""

from dataclasses import replace

from streamkit.check.causes.probes import mapper_alone
from streamkit.check.sample import Line
from streamkit.check.trial import Setup, TrialResult, Trials, Variation
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob

PIPE = Setup(as_pipe=True)


def against_pipe(job: StreamingJob) -> list[Variation]:
    """Return the pairs of set-ups to compare. There are none if the job asks Hadoop for what a plain pipe lacks."""
    conf = job.conf
    streams = ("map", "input"), ("map", "output"), ("reduce", "input")
    is_fair = (
        classes.is_script(job.mapper)
        and classes.is_script(job.reducer)
        and job.input_format == classes.TEXT_INPUT
        and conf.reads_lines
        and not (conf.mapper_reads_keys or conf.comparator or conf.partitioner != classes.HASH_PARTITIONER)
        and all(conf.stream(*stream) == Conf().stream(*stream) for stream in streams)
    )
    orders = (Setup(), Setup(values="forwards")) if is_fair else ()
    return [Variation("pipe", PIPE, order, ("in a pipe", "on Hadoop")) for order in orders]


def agrees_with_pipe(in_pipe: TrialResult, other: TrialResult) -> bool:
    """Tabs at the ends of output lines do not count. Nor does a job that works on Hadoop and fails in a pipe."""
    one, other = (run._replace(lines=[line.rstrip(b"\t") for line in run.lines]) for run in (in_pipe, other))
    return bool(one.failure) or one.agrees_with(other)


def fault_in_pipe(trials: Trials, lines: list[Line] | None) -> str:
    """Give the reducer its lines in the pipe's order, but with Hadoop's tabs, to see which of the two matters."""
    job = trials.job
    ordered = [Line("0/sorted", text) for text in sorted(trials.run(lines, Setup(), mapper_alone(job)).lines)]
    with_tabs = trials.run(ordered, Setup(values="forwards"), replace(job, mapper="cat"))
    has_bare_line = any(b"\t" not in line.text for line in ordered)
    return "pipe-tab" if has_bare_line and not agrees_with_pipe(trials.run(lines, PIPE), with_tabs) else "pipe-order"
