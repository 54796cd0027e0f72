"""The environment variables of a task."""

import os
from collections.abc import Iterable, Mapping

from streamkit.formats.splits import Split
from streamkit.job.aliases import OLD_TASK_NAMES
from streamkit.job.conf import variable_name
from streamkit.job.streaming import StreamingJob

# Of Hadoop's thousand defaults, those that scripts are known to read.
_DEFAULTS = {
    "mapreduce.job.name": "streamjob.jar",
    "mapreduce.job.queuename": "default",
    "mapreduce.job.reduces": "1",
    "mapreduce.map.maxattempts": "4",
    "mapreduce.reduce.maxattempts": "4",
    "mapreduce.task.timeout": "600000",
    "mapreduce.task.io.sort.mb": "100",
    "mapreduce.output.fileoutputformat.compress": "false",
    "fs.defaultFS": "file:///",
}


class Environment:
    """Layers, the later winning: the caller's, the job's properties, the task's, then -cmdenv."""

    def __init__(self, job: StreamingJob, job_id: str, maps: int, inherited: Mapping[str, str]) -> None:
        limit = job.conf.get_int("stream.jobconf.truncate.limit", -1)
        self._limit = limit if limit >= 0 else None
        facts = {
            "mapreduce.job.maps": str(maps),
            "mapreduce.input.fileinputformat.inputdir": _uris(job.inputs),
            "mapreduce.output.fileoutputformat.outputdir": _uris([job.output]),
            "mapreduce.job.working.dir": _uris(["."]),
            "mapreduce.job.cache.files": _uris(f"{path}#{name}" for path, name in job.files),
            "mapreduce.job.cache.archives": _uris(f"{path}#{name}" for path, name in job.archives),
        }
        # Linux starts no program with a variable over 128 KiB, which a list of many inputs can be.
        facts = {name: value for name, value in facts.items() if 0 < len(value) < 32_000}
        properties = _DEFAULTS | dict(job.conf.items()) | facts
        # A cluster never passes this on, and it makes a script that prints ten times slower.
        self._job = {name: value for name, value in inherited.items() if name != "PYTHONUNBUFFERED"}
        self._job |= self._variables(properties | {"mapreduce.job.id": job_id})
        self._cmdenv = job.cmdenv

    def of_attempt(self, attempt: str, number: int, split: Split | None, output_folder: str) -> dict[str, str]:
        properties = {
            "mapreduce.task.id": attempt.replace("attempt", "task").rpartition("_")[0],
            "mapreduce.task.attempt.id": attempt,
            "mapreduce.task.partition": str(number),
            "mapreduce.task.ismap": "true" if split else "false",
            "mapreduce.task.output.dir": f"file:{output_folder}",
        }
        if split:
            properties["mapreduce.map.input.file"] = f"file:{split.file.path}"
            properties["mapreduce.map.input.start"] = str(split.start)
            properties["mapreduce.map.input.length"] = str(split.length)
        return self._job | self._variables(properties) | self._cmdenv

    def _variables(self, properties: dict[str, str]) -> dict[str, str]:
        old = {OLD_TASK_NAMES[name]: value for name, value in properties.items() if name in OLD_TASK_NAMES}
        return {variable_name(name): value[: self._limit] for name, value in (properties | old).items()}


def _uris(paths: Iterable[str]) -> str:
    return ",".join(f"file:{os.path.abspath(path)}" for path in paths)
