"""The environment variables of a task."""

import os
from collections.abc import Iterable, Mapping

from streamkit.formats.splits import Split
from streamkit.job.aliases import OLD_TASK_NAMES
from streamkit.job.conf import DEFAULTS, HADOOPS_OWN, Conf, refuse_unknown_default, variable_name
from streamkit.job.streaming import StreamingJob
from streamkit.local.container import TASK_FOLDER, container_variables, refuse_other_program

_CMDENV = "stream.addenvironment"


class Environment:
    """Layers, the later winning: the caller's, the container's, the job's properties, the task's, then -cmdenv."""

    def __init__(self, job: StreamingJob, job_id: str, maps: int, inherited: Mapping[str, str]) -> None:
        limit = job.conf.get_int("stream.jobconf.truncate.limit", -1)
        self._limit = limit if limit >= 0 else None
        facts = {
            "mapreduce.job.id": job_id,
            "mapreduce.job.maps": str(maps),
            "mapreduce.input.fileinputformat.inputdir": _uris(job.inputs),
            "mapreduce.output.fileoutputformat.outputdir": _uris([job.output]),
            "mapreduce.job.working.dir": job.conf.get("mapreduce.job.working.dir", _uris(["."])),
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
        self._cmdenv = properties[_CMDENV]
        of_any_task = dict.fromkeys([*OLD_TASK_NAMES, *OLD_TASK_NAMES.values()], "0")
        for name, value in self._unexpanded.items():
            if name == _CMDENV or not HADOOPS_OWN.match(name):
                refuse_unknown_default(self._conf.expand(value, of_any_task))
        # A cluster never passes this on, and it makes a script that prints ten times slower.
        self._inherited = {name: value for name, value in inherited.items() if name != "PYTHONUNBUFFERED"}
        self._of_maps = container_variables(self._conf, "map", self._inherited)
        self._of_reduces = container_variables(self._conf, "reduce", self._inherited) if job.reducers else {}
        containers = (self._of_maps, self._of_maps, self._of_reduces)
        for command, container in zip((job.mapper, job.combiner, job.reducer), containers, strict=True):
            if command and "PATH" in container:
                refuse_other_program(command, container["PATH"])

    def of_attempt(
        self, attempt: str, number: int, split: Split | None, output_folder: str, task_folder: str = "."
    ) -> dict[str, str]:
        task = {
            "mapreduce.task.id": attempt.replace("attempt", "task").rpartition("_")[0],
            "mapreduce.task.attempt.id": attempt,
            "mapreduce.task.partition": str(number),
            "mapreduce.task.ismap": "true" if split else "false",
            "mapreduce.task.output.dir": f"file:{output_folder}",
        }
        if split:
            task["mapreduce.map.input.file"] = f"file:{split.file.path}"
            task["mapreduce.map.input.start"] = str(split.start)
            task["mapreduce.map.input.length"] = str(split.length)
        task = _with_old_names(task)
        expanded = {name: self._conf.expand(value, task) for name, value in self._unexpanded.items()}
        container = self._of_maps if split else self._of_reduces
        cmdenv = (word.partition("=") for word in expanded.get(_CMDENV, self._cmdenv).split(" "))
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


def _uris(paths: Iterable[str]) -> str:
    return ",".join(f"file:{os.path.abspath(path)}" for path in paths)
