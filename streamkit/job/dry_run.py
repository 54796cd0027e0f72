"""A job's command lines, printed instead of run."""

import shlex
from collections.abc import Iterator, Sequence

from streamkit.job import split_size, total_order
from streamkit.job.arguments import (
    Options,
    needs_trial,
    output_uri,
    reducers_of,
    sets_split_size,
    step_arguments,
    step_properties,
)
from streamkit.job.edges import refuse_unreadable_edges
from streamkit.job.model import JOB_INPUT, Job, Step


def planned_commands(
    program: list[str], job: Job, options: Options, patterns: Sequence[str], sizes: Sequence[int] | None, output: str
) -> Iterator[str]:
    """Each step's first round, under a comment. `sizes` are the inputs', and stand in for those of later steps."""
    refuse_unreadable_edges(job, options)
    outputs = {step.name: f"{output}-steps/{step.name}" for step in job.steps} | {job.steps[-1].name: output}
    for step in job.steps:
        sources, side = step.sources(patterns, outputs)
        inputs = [pattern for some in sources for pattern in some]
        properties = dict.fromkeys(step.carry, "0") | step_properties(job, step, options, {})
        is_map_only = not reducers_of(job, step, options)
        if step.split is False:
            properties |= split_size.unsplit_properties()
        elif sets_split_size(properties):
            pass
        elif is_map_only and (sizes is None or step.inputs != [JOB_INPUT]):
            properties |= split_size.unsplit_properties()
        elif step.split is None and options.on_cluster:
            properties |= split_size.block_properties()
        elif needs_trial(step, properties):  # a dry run starts no script
            properties |= split_size.unsplit_properties()
        elif sizes is not None:
            properties |= split_size.split_properties(sizes, is_map_only)
        arguments = step_arguments(job, step, options, properties, inputs, side, outputs[step.name])
        if total_order.needs_sampling(job, step, options):
            cuts = f"{output}-steps/{step.name}.cuts"
            yield f"# {step.name}, sampling; the next command needs one more reducer than the cut points counted here"
            yield shlex.join([*program, *total_order.sampling_arguments(arguments, options, cuts)])
            arguments = total_order.cut_arguments(arguments, output_uri(cuts), None)
        yield _comment(step)
        yield shlex.join([*program, *arguments])


def _comment(step: Step) -> str:
    rounds = f" (round 1 of {'at most ' * bool(step.until)}{step.rounds})" if step.is_loop else ""
    return f"# {step.name}{rounds}" + f"; in a real run, counters set {', '.join(step.carry)}" * bool(step.carry)
