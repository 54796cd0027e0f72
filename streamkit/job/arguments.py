"""The one Hadoop Streaming command line that a step stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from streamkit.errors import UsageError
from streamkit.job import classes, split_size
from streamkit.job.aliases import NEW_NAMES
from streamkit.job.conf import Conf, parse_int
from streamkit.job.formats import INPUTS
from streamkit.job.keyspec import COMPARATOR, KEY_SEPARATOR, PARTITION_OPTIONS, SORT_OPTIONS
from streamkit.job.model import Job, Step
from streamkit.job.shipping import LIBRARY_ZIP, command_line

_REDUCES = "mapreduce.job.reduces"


@dataclass
class Options:
    """What the command line adds to a job."""

    reducers: int | None = None
    properties: dict[str, str] = field(default_factory=dict)
    overwrite: bool = False
    resume: bool = False
    python: str | None = None
    archives: list[str] = field(default_factory=list)  # as -archives takes them
    library: str | None = None  # the path of the task library's zip, if the job uses it
    libjars: list[str] = field(default_factory=list)  # as -libjars takes them
    defaults: dict[str, str] = field(default_factory=dict)  # properties that the job and -D may override
    on_cluster: bool = False


def fixed_reducers(step: Step) -> int | None:
    return step.reducers if step.reducers is not None else _reducers_in(step.properties)


def job_wide_conf(job: Job, options: Options) -> Conf:
    """For what holds for a whole run: the listing of its input, and the runner's settings from any step."""
    settings = {
        name: value for step in job.steps for name, value in step.properties.items() if name.startswith("streamkit.")
    }
    first = job.steps[0]
    return (
        Conf(first.properties)
        | {"mapred.input.format.class": INPUTS[first.formats.input][0]}
        | settings
        | options.properties
    )


def reducers_of(job: Job, step: Step, options: Options) -> int:
    asked = options.reducers if options.reducers is not None else _reducers_in(options.properties)
    fixed = fixed_reducers(step)
    shuffles = bool(step.reducer or step.ordering or step.total_order)
    if step.total_order and step.ordering:
        return 1  # Hadoop cuts in byte order whatever the comparator, and so gets any other total order wrong
    if asked is not None and (len(job.steps) == 1 or (shuffles and fixed is None)):
        return asked
    return int(shuffles) if fixed is None else fixed


def step_properties(job: Job, step: Step, options: Options, carried: Mapping[str, str]) -> dict[str, str]:
    """All but the split size."""
    name = job.name if len(job.steps) == 1 else f"{job.name}/{step.name}"
    generated = {"mapreduce.job.name": name} | _record_properties(step, reducers_of(job, step, options))
    if step.formats.input == "sequence" and any(writes_keys_only(job, each, options) for each in job.writers_for(step)):
        generated["stream.map.input"] = "keyonlytext"  # or Hadoop would add a tab and "(null)" to each line
    properties = options.defaults | generated | _renamed(step.properties) | _renamed(options.properties) | dict(carried)
    return {name: value for name, value in properties.items() if name not in (_REDUCES, "streamkit.overwrite")}


def writes_keys_only(job: Job, step: Step, options: Options) -> bool:
    """Say whether each record that the step writes is a whole line as its key, with no value."""
    reducers = reducers_of(job, step, options)
    properties = _record_properties(step, reducers) | step.properties | options.properties
    return properties.get(f"stream.{'reduce' if reducers else 'map'}.output", "").lower() == "keyonlytext"


def step_arguments(
    job: Job,
    step: Step,
    options: Options,
    properties: Mapping[str, str],
    inputs: Sequence[str],
    side: Mapping[str, str],
    output: str,
) -> list[str]:
    """`inputs` are patterns, and `side` has the paths of earlier outputs."""
    files = [file_uri(str(job.source / name), name) for name in job.files]
    files += [file_uri(options.library, LIBRARY_ZIP)] if options.library else []
    arguments = []
    for flag, entries in (("-files", files), ("-archives", options.archives), ("-libjars", options.libjars)):
        arguments += [flag, ",".join(entries)] if entries else []
    if step.formats.input == "combine":
        # Without a limit, Hadoop would give all the files to one map.
        largest = properties.get("fs.local.block.size", str(split_size.LARGEST))
        limit = {split_size.LARGEST_COMBINED: largest}
        properties = {**properties, **limit} if step.split is False else {**limit, **properties}
    for name, value in properties.items():
        _refuse_mangled(name, value)
        arguments += ["-D", f"{name}={value}"]
    for pattern in inputs:
        arguments += ["-input", pattern]
    arguments += ["-output", output, *step.formats.flags]
    for link, path in side.items():
        # Unlike -files, this takes a path of the cluster as it is.
        arguments += ["-cacheFile", f"{output_uri(path)}#{link}"]
    reducers = reducers_of(job, step, options)
    for role, words in step.commands.items():
        if reducers or role == "mapper":
            arguments += [f"-{role}", command_line(words, job.source, options.python)]
    if step.ordering and reducers:
        arguments += ["-partitioner", classes.KEY_FIELD_PARTITIONER]
    for name in (name for name, value in properties.items() if not value and "." not in name):
        arguments += ["-cmdenv", f"{name}="]  # Hadoop drops an empty property
    modules = ":".join(filter(None, [".", options.library and LIBRARY_ZIP, properties.get("PYTHONPATH")]))
    return [*arguments, "-numReduceTasks", str(reducers), "-cmdenv", f"PYTHONPATH={modules}"]


def sets_split_size(properties: Mapping[str, str]) -> bool:
    return any(name in properties for name in split_size.PROPERTIES)


def needs_trial(step: Step, properties: Mapping[str, str]) -> bool:
    """Say whether `run` must try the step's mapper before it cuts a file. Cuts that the user asked for need none."""
    if step.split or step.formats.input == "n_lines":
        return False
    if step.formats.input == "combine" and split_size.LARGEST_COMBINED in properties:
        return False
    return step.mapper != ["cat"] and not classes.is_class_name(step.mapper[0])


def output_uri(path: str) -> str:
    return quote(path, safe="/:@", errors="surrogateescape")


def file_uri(path: str, link: str) -> str:
    keeps_name = path.endswith(f"/{link}") and "/" not in link
    return f"file://{quote(path, errors='surrogateescape')}" + ("" if keeps_name else f"#{quote(link)}")


def _record_properties(step: Step, reducers: int) -> dict[str, str]:
    """Have Hadoop add no tab to a line, wherever it can be told so."""
    if not reducers or not step.ordering:
        last = step.reducer if reducers else step.mapper
        is_script = bool(last) and last[0].lower() != "aggregate" and not classes.is_class_name(last[0])
        # A SequenceFile keeps keys and values apart.
        if not is_script or step.formats.output == "sequence" or (reducers and step.combiner):
            return {}
        return {f"stream.{'reduce' if reducers else 'map'}.output": "keyonlytext"}
    partition, sort, group, separator = step.ordering
    properties = dict.fromkeys(("stream.map.output", "stream.reduce.input", "stream.reduce.output"), "keyonlytext")
    properties[COMPARATOR] = classes.KEY_FIELD_COMPARATOR
    properties[SORT_OPTIONS] = sort
    properties[PARTITION_OPTIONS] = partition
    if separator != "\t":
        properties[KEY_SEPARATOR] = separator
    if group != partition:
        properties["streamkit.group"] = group
    return properties


def _renamed(properties: Mapping[str, str]) -> dict[str, str]:
    return {NEW_NAMES.get(name, name): value for name, value in properties.items()}


def _reducers_in(properties: Mapping[str, str]) -> int | None:
    value = _renamed(properties).get(_REDUCES)
    return None if value is None else parse_int(value, _REDUCES)


def _refuse_mangled(name: str, value: str) -> None:
    if control := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", name + value):
        raise UsageError(f"Hadoop cannot pass the control character {control[0]!r} in the value of {name}.")
