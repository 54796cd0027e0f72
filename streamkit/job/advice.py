"""Job folders that will run, but probably not as they were meant to."""

from collections.abc import Iterator

from streamkit.errors import closest
from streamkit.job.arguments import Options, reducers_of
from streamkit.job.keyspec import parse_key_options
from streamkit.job.model import Job, Step


def advice_on(job: Job, options: Options) -> Iterator[str]:
    variables = {name for step in job.steps for name in step.properties if "." not in name}
    for name in options.properties.keys() - variables:
        if "." not in name and (meant := closest(name, variables, likeness=0.8)):
            yield f"The job has no variable {name}. Did you mean {meant}?"
    for step in job.steps:
        if step.combiner and not step.reducer and not reducers_of(job, step, options):
            yield f"Step {step.name} is map-only, so its combiner never runs: give it a reducer, or `reducers`."
        if options.library and step.reducer and _scatters_groups(step):
            yield f"Step {step.name} does not sort by its `partition` first, so groups come in pieces."


def _scatters_groups(step: Step) -> bool:
    if not step.ordering or step.ordering.group != step.ordering.partition:
        return False
    group, sort = (parse_key_options(text).specs for text in (step.ordering.group, step.ordering.sort))
    return (group[0].first_field, group[0].first_char) != (sort[0].first_field, sort[0].first_char)
