"""What one step writes must be what the next one reads: through `inputs`, `side`, `feedback` and a loop's rounds."""

from collections.abc import Iterator

from streamkit.errors import UsageError
from streamkit.hadoop.conf import Conf
from streamkit.job.model import JOB_INPUT, Job, Options, Step
from streamkit.job.output_by import refuse_unless_plain_lines
from streamkit.job.steps import reducers_of, step_properties, writes_keys_only

_READS_TEXT = ("text", "key_value", "n_lines", "combine", "xml", "files")
_READS_PLAIN_BYTES = ("n_lines", "xml")  # Hadoop does not decompress for these formats.


def refuse_unreadable_edges(job: Job, options: Options) -> None:
    for step in job.steps:
        if step.output_by:
            conf = Conf(step_properties(job, step, options, {}))
            refuse_unless_plain_lines(step, conf, reducers_of(job, step, options))
    for fault in _faults(job, options):
        raise UsageError(fault)


def _faults(job: Job, options: Options) -> Iterator[str]:
    by_name = {step.name: step for step in job.steps}
    for reader in job.steps:
        writers = job.writers_for(reader)
        side_writers = [by_name[name] for name in reader.side.values()]
        if reader.is_loop and reader.feedback:
            side_writers.append(reader)
        keys_only = {writes_keys_only(job, writer, options) for writer in writers}
        is_mixed = True in keys_only and (False in keys_only or JOB_INPUT in reader.inputs)
        if reader.formats.input == "sequence" and is_mixed:
            yield (
                f"Step {reader.name} reads SequenceFiles of two kinds: a step with `sort` or `partition` writes whole "
                "lines as keys, and the others write keys and values. Pass text between these steps."
            )
        for writer in writers:
            reads, writes = reader.formats.input, writer.formats.output
            source = "its own last round" if writer is reader else f"step {writer.name}"
            if reader.formats.table:
                yield (
                    f"Step {reader.name} reads {source} as {reads}, but only the job's input can be a table. Read the "
                    "table in a step of its own, which needs no scripts, and let this step read that one."
                )
            if writes != ("text" if reads in _READS_TEXT else reads):
                yield (
                    f"Step {reader.name} reads {source} as {reads}, but that is written as {writes}. "
                    "A step has one input format: make `input_format` and `output_format` agree, or convert in between."
                )
            if reads in _READS_PLAIN_BYTES and _is_compressed(job, writer, options):
                yield f"Step {reader.name} reads {source} as {reads}, which cannot be compressed. {_plain(writer)}"
        for writer in side_writers:
            if writer.output_by:
                yield (
                    f"Step {reader.name} reads step {writer.name} as a side file, which cannot have folders. Put "
                    "`output_by` on a later step, which can be a copy with no scripts."
                )
            if writer.formats.output != "text" or _is_compressed(job, writer, options):
                form = "compressed" if writer.formats.output == "text" else f"written as {writer.formats.output}"
                yield (
                    f"Step {reader.name} reads step {writer.name} as a side file, which must be plain text, "
                    f"but it is {form}. {_plain(writer)}"
                )


def _is_compressed(job: Job, step: Step, options: Options) -> bool:
    return Conf(step_properties(job, step, options, {})).compresses


def _plain(writer: Step) -> str:
    return (
        f"Give step {writer.name} no `output_format`, `compress` or {Conf.compresses}: "
        "put them on a later step, which can be a copy with no scripts."
    )
