"""Fingerprints of steps. If a step's fingerprint is unchanged, so is everything that its output was made from."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import call
from pathlib import Path

from streamkit.job.model import JOB_INPUT, Job, Options
from streamkit.job.shipping import shipped_paths
from streamkit.job.steps import reducers_of, step_properties
from streamkit.storage.files import InputFile

# These settings cannot change what a finished step wrote.
_OF_THE_RUN = re.compile(
    r"streamkit\.(?!group|per\.key|table|skip\.bad)|mapreduce\.(task\.timeout|(map|reduce)\.(maxattempts|speculative|memory))"
)


def fingerprints(job: Job, options: Options, inputs: list[InputFile]) -> dict[str, str]:
    """Return each step's fingerprint by name. It includes the fingerprints of the steps that it reads.

    Every shipped file counts for every step, since any script may open or import any of them.
    """
    shipped = {str(path.relative_to(job.source)): _file_digest(path) for path in shipped_paths(job, job.files)}
    library = options.library and _file_digest(Path(options.library))
    uploaded = [*options.archives, *options.libjars]
    with ThreadPoolExecutor(16) as threads:  # Each tag costs a request to a store.
        tags = list(threads.map(call, [file.tag for file in inputs if file.tag]))
    known = {JOB_INPUT: _digest([*(file.identity for file in inputs), *tags])}
    for step in job.steps:
        properties = step_properties(job, step, options, {})
        properties = {name: value for name, value in properties.items() if not _OF_THE_RUN.match(name)}
        words = [word for command in step.commands.values() for word in command]
        named = [*words, *properties.values(), options.python or "", *(entry.path for entry in uploaded)]
        known[step.name] = _digest(
            [
                repr(replace(step, properties={})),
                properties,
                reducers_of(job, step, options),
                [options.python, uploaded, shipped, library],
                sorted(set(_unshipped_files(named))),
                [known[name] for name in (*step.inputs, *step.side.values())],
            ]
        )
    return known


def _unshipped_files(texts: Iterable[str]) -> Iterator[tuple[str, int, int, int]]:
    """Yield the state of each file that a text names by its absolute path, and of each program on PATH that it names.

    Tasks use these where they lie. The time of the last change shows even an edit that has been undone.
    """
    for text in texts:
        without_outputs = re.sub(r">\s*\S+", "", text)
        words = re.findall(r"""(?<=['"])[^'"]+(?=['"])""", without_outputs)
        words += re.findall(r"""[^\s'"`|;&<()=,:]+""", without_outputs)
        for word in (text.removeprefix("file://"), *words):
            path = word if os.path.isabs(word) else shutil.which(word)
            if path and os.path.isfile(path):
                status = os.stat(path)
                yield path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
