"""The environment variables of a task."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping

from streamkit.errors import Unsupported
from streamkit.formats.splits import Split
from streamkit.hadoop.aliases import OLD_TASK_NAMES
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import DEFAULTS, HADOOPS_OWN, refuse_unknown_default, variable_name
from streamkit.hadoop.flags import split_command
from streamkit.hadoop.streaming import StreamingJob
from streamkit.storage import stand_in
from streamkit.storage.inputs import uri_of


class Environment:
    """A task's variables. Later ones win: the caller's, the container's, the job's, the task's, and -cmdenv."""

    def __init__(self, job: StreamingJob, job_id: str, maps: int, inherited: Mapping[str, str]) -> None:
        self._limit = job.conf.longest_variable if job.conf.longest_variable >= 0 else None
        facts = {
            "mapreduce.job.id": job_id,
            Conf.maps: str(maps),
            Conf.more_inputs: _uris(job.inputs),
            "mapreduce.output.fileoutputformat.outputdir": _uris([job.output]),
            Conf.working_folder: job.conf.working_folder or _working_folder(job.conf),
            "mapreduce.job.cache.files": _uris(f"{path}#{name}" for path, name in job.files),
            "mapreduce.job.cache.archives": _uris(f"{path}#{name}" for path, name in job.archives),
        }
        # Linux starts no program with a variable over 128 KiB, which a list of many inputs can be.
        facts = {name: value for name, value in facts.items() if 0 < len(value) < 32_000}
        self._conf = Conf(DEFAULTS) | job.conf.as_written() | _with_old_names(facts)
        properties = dict(self._conf.items())
        self._job = self._variables(properties)
        # Only the values that still hold a reference are expanded again for each task.
        self._unexpanded = {name: value for name, value in properties.items() if "${" in value}
        self._cmdenv = properties[Conf.variables]
        of_any_task = dict.fromkeys([*OLD_TASK_NAMES, *OLD_TASK_NAMES.values()], "0")
        for name, value in self._unexpanded.items():
            if name == Conf.variables or not HADOOPS_OWN.match(name):
                refuse_unknown_default(self._conf.expand(value, of_any_task))
        # A cluster never passes this on, and it makes a script that prints ten times slower.
        self._inherited = {name: value for name, value in inherited.items() if name != "PYTHONUNBUFFERED"}
        if stand_in.is_active():  # The variable may be relative, and a task has another folder.
            self._inherited["STREAMKIT_HDFS"] = stand_in.root()
        self._of_maps = container_variables(self._conf, "map", self._inherited)
        self._of_reduces = container_variables(self._conf, "reduce", self._inherited) if job.reducers else {}
        containers = (self._of_maps, self._of_maps, self._of_reduces)
        for command, container in zip((job.mapper, job.combiner, job.reducer), containers, strict=True):
            if command and "PATH" in container:
                refuse_other_program(command, container["PATH"])

    def of_attempt(
        self, attempt: str, number: int, split: Split | None, output_folder: str, task_folder: str
    ) -> dict[str, str]:
        task = {
            "mapreduce.task.id": attempt.replace("attempt", "task").rpartition("_")[0],
            "mapreduce.task.attempt.id": attempt,
            "mapreduce.task.partition": str(number),
            "mapreduce.task.ismap": "true" if split else "false",
            "mapreduce.task.output.dir": uri_of(output_folder),
        }
        if split:
            task["mapreduce.map.input.file"] = uri_of(split.file.path)
            task["mapreduce.map.input.start"] = str(split.start)
            task["mapreduce.map.input.length"] = str(split.length)
        task = _with_old_names(task)
        expanded = {name: self._conf.expand(value, task) for name, value in self._unexpanded.items()}
        container = self._of_maps if split else self._of_reduces
        cmdenv = (word.partition("=") for word in expanded.get(Conf.variables, self._cmdenv).split(" "))
        return (
            self._inherited
            | {name: value.replace(TASK_FOLDER, task_folder) for name, value in container.items()}
            | self._job
            | self._variables(expanded | task)
            | {name: value for name, equals, value in cmdenv if name and equals}
        )

    def _variables(self, properties: dict[str, str]) -> dict[str, str]:
        return {variable_name(name): value[: self._limit] for name, value in properties.items()}


def _with_old_names(properties: dict[str, str]) -> dict[str, str]:
    return properties | {OLD_TASK_NAMES[name]: value for name, value in properties.items() if name in OLD_TASK_NAMES}


def _working_folder(conf: Conf) -> str:
    return stand_in.NAME_NODE + stand_in.home() if conf.file_system.startswith("hdfs:") else uri_of(".")


def _uris(paths: Iterable[str]) -> str:
    return ",".join(map(uri_of, paths))


TASK_FOLDER = "\0"  # stands for $PWD until a task has its folder, since no real value can hold it

_NAME = "[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = rf"\$({_NAME})|\$\{{({_NAME})\}}|\{{\{{({_NAME})\}}\}}"


def container_variables(conf: Conf, phase: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """Return what `mapreduce.PHASE.env` and its like set. A name that is set twice gets both values."""
    variables: dict[str, str] = {}
    if conf.is_local_mode:
        return variables
    for name, default in (("mapreduce.admin.user.env", ""), (f"mapreduce.{phase}.env", "mapred.child.env")):
        written = _written(conf, name, conf.get(name) or conf.get(default))
        known = {**inherited, **variables, "PWD": TASK_FOLDER}
        for variable, value in written.items():
            # YARN puts the value between double quotes in a shell script, and sets variables in no fixed order.
            others = {"".join(groups) for groups in re.findall(_REFERENCE, value)} & written.keys() - {variable}
            if others or re.search(r'[$`"\\]|\{\{|\}\}', re.sub(_REFERENCE, "", value)):
                raise Unsupported(f"The shell's expansion of {variable}={value} in {name}")
            _append(variables, variable, _substituted(value, known))
    return variables


def refuse_other_program(command: str, path: str) -> None:
    """Refuse a command that YARN would find elsewhere on the container's PATH than the runner does."""
    program = "".join(split_command(command)[:1])
    if "/" in program or not (usual := shutil.which(program)):
        return
    for folder in path.split(":"):
        found = shutil.which(program, path=folder)
        if not os.path.isabs(folder) or (found and not os.path.samefile(found, usual)):
            raise Unsupported(f"Finding {program} on a PATH that a property sets, instead of naming it by its path,")
        if found:
            return


def _written(conf: Conf, name: str, listed: str) -> dict[str, str]:
    """Read `A=1,B=2`. The property NAME.B overrides the list's B."""
    written: dict[str, str] = {}
    for variable, value in re.findall(rf"(?:^|,)({_NAME})=([^,]*)", listed):
        _append(written, variable, value)
    return written | {key[len(name) + 1 :]: value for key, value in conf.items() if key.startswith(f"{name}.")}


def _substituted(value: str, known: Mapping[str, str]) -> str:
    return re.sub(_REFERENCE, lambda match: known.get("".join(match.groups("")), ""), value)


def _append(variables: dict[str, str], name: str, value: str) -> None:
    variables[name] = f"{variables[name]}:{value}" if name in variables else value
