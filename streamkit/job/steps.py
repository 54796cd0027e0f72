"""The `StreamingJob` that a step stands for."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from streamkit.errors import UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import parse_int, refuse_control_characters
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.functions import CALLER
from streamkit.job.model import JOB_INPUT, Job, Options, Step
from streamkit.job.shipping import LIBRARY_ZIP, calls_functions, command_line
from streamkit.job.step_keys import INPUTS, OUTPUTS


def fixed_reducers(step: Step) -> int | None:
    return step.reducers if step.reducers is not None else _reducers_in(step.properties)


def job_wide_conf(job: Job, options: Options) -> Conf:
    """Return the properties that hold for a whole run: how to list its input, and the runner's settings."""
    settings = {
        name: value
        for step in job.steps
        for name, value in step.properties.items()
        if name.startswith("streamkit.") and name != Conf.table
    }
    first = job.steps[0]
    return (
        Conf(_nested_folders(first, options) | first.properties)
        | {Conf.input_format: INPUTS[first.formats.input][0]}
        | settings
        | options.properties
    )


def reducers_of(job: Job, step: Step, options: Options) -> int:
    asked = options.reducers if options.reducers is not None else _reducers_in(options.properties)
    fixed = fixed_reducers(step)
    shuffles = bool(step.reducer or step.ordering or step.total_order)
    if step.total_order and step.ordering:
        return 1  # Hadoop's cut points are in byte order, so several reducers would break any other total order.
    if asked is not None and (len(job.steps) == 1 or (shuffles and fixed is None)):
        return asked
    return int(shuffles) if fixed is None else fixed


def up_to(job: Job, options: Options, name: str) -> tuple[Job, Options]:
    """Return the job with only that step and those that it needs, and options under which each runs as before."""
    by_name = {step.name: step for step in job.steps}
    if name not in by_name:
        raise UsageError(f"The job has no step {name}. Its steps are {', '.join(by_name)}.")
    needed = {name}
    for step in reversed(job.steps):
        needed |= step.needs if step.name in needed else set()
    steps = [step for step in job.steps if step.name in needed]
    if len(steps) == 1:  # A lone step would take any -r.
        options = replace(options, reducers=reducers_of(job, steps[0], options))
    return replace(job, steps=steps), options


def step_properties(job: Job, step: Step, options: Options, carried: Mapping[str, str]) -> dict[str, str]:
    """Return a step's properties, except those that choose its splits."""
    name = job.name if len(job.steps) == 1 else f"{job.name}/{step.name}"
    generated = {Conf.name: name} | _record_properties(step, reducers_of(job, step, options))
    if step.formats.input == "sequence" and any(writes_keys_only(job, each, options) for each in job.writers_for(step)):
        generated["stream.map.input"] = "keyonlytext"  # Hadoop would add a tab and "(null)" to each line.
    generated |= _nested_folders(step, options) if JOB_INPUT in step.inputs else {}
    if job.reads_folders(step):
        generated[Conf.recursive] = "true"
    if step.per_key is not None and not options.on_cluster:
        generated[Conf.per_key] = str(step.per_key).lower()
    properties = options.defaults | generated | _renamed(step.properties) | _renamed(options.properties) | dict(carried)
    return {name: value for name, value in properties.items() if name not in (Conf.reducers, Conf.overwrite)}


def writes_keys_only(job: Job, step: Step, options: Options) -> bool:
    """Say whether each record that the step writes is a whole line as its key, with no value."""
    reducers = reducers_of(job, step, options)
    properties = _record_properties(step, reducers) | step.properties | options.properties
    return properties.get(f"stream.{'reduce' if reducers else 'map'}.output", "").lower() == "keyonlytext"


def streaming_job(
    job: Job,
    step: Step,
    options: Options,
    properties: dict[str, str],
    inputs: list[str],
    side: Mapping[str, str],
    output: str,
) -> StreamingJob:
    """Return one round of a step. `inputs` are patterns, and `side` maps link names to earlier outputs."""
    refuse_control_characters(properties.items())
    reducers = reducers_of(job, step, options)
    commands = {
        role: command_line(words, job.source, options.interpreter)
        for role, words in step.commands.items()
        if reducers or role == "mapper"
    }
    library = [Shipped.of(options.library, LIBRARY_ZIP)] if options.library else []
    if calls_functions(step):
        library.append(Shipped.of(Path(__file__).with_name("call.py"), CALLER))
    modules = ":".join(filter(None, [".", options.library and LIBRARY_ZIP, properties.get("PYTHONPATH")]))
    # Hadoop drops an empty property, so an empty variable goes by -cmdenv.
    empty = [f"{name}=" for name, value in properties.items() if not value and "." not in name]
    return StreamingJob(
        inputs,
        output,
        commands["mapper"],
        commands.get("combiner"),
        commands.get("reducer"),
        reducers=reducers,
        properties=properties,
        variables=[*empty, f"PYTHONPATH={modules}"],
        input_format=INPUTS[step.formats.input][0],
        output_format=OUTPUTS[step.formats.output],
        partitioner=classes.KEY_FIELD_PARTITIONER if step.ordering and reducers else None,
        files=[Shipped.of(job.source / name, name) for name in job.files] + library,
        archives=options.archives,
        libjars=options.libjars,
        cached_files=[Shipped(path, name) for name, path in side.items()],
    )


def _nested_folders(step: Step, options: Options) -> dict[str, str]:
    """On this machine a job reads the folders inside its input too, unless it says to pass them over."""
    ignores = Conf(step.properties | options.properties).ignores_subfolders
    return {} if options.on_cluster or ignores else {Conf.recursive: "true"}


def _record_properties(step: Step, reducers: int) -> dict[str, str]:
    """Return the properties that sort as the step asks, and that keep Hadoop from adding tabs to lines."""
    if not reducers or not step.ordering:
        last = step.reducer if reducers else step.mapper
        is_script = bool(last) and last[0].lower() != "aggregate" and not classes.is_class_name(last[0])
        # A SequenceFile keeps keys and values apart.
        if not is_script or step.formats.output == "sequence" or (reducers and step.combiner):
            return {}
        return {f"stream.{'reduce' if reducers else 'map'}.output": "keyonlytext"}
    partition, sort, group, separator = step.ordering
    properties = dict.fromkeys(("stream.map.output", "stream.reduce.input", "stream.reduce.output"), "keyonlytext")
    properties[Conf.comparator] = classes.KEY_FIELD_COMPARATOR
    properties[Conf.sort_options] = sort
    properties[Conf.partition_options] = partition
    if separator != "\t":
        properties[Conf.key_separator] = separator
    if group != partition:
        properties[Conf.group] = group
    return properties


def _renamed(properties: Mapping[str, str]) -> dict[str, str]:
    return {NEW_NAMES.get(name, name): value for name, value in properties.items()}


def _reducers_in(properties: Mapping[str, str]) -> int | None:
    value = _renamed(properties).get(Conf.reducers)
    return None if value is None else parse_int(value, Conf.reducers)
