"""Keeping a failed job's finished steps, and going on from them.

They lie in a hidden folder beside the output, with state.json:

    {"version": 1, "steps": {NAME: {"fingerprint", "rounds", "counters": [[group, name, value]...],
                                    "until_reported", "is_done"}}}
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

from streamkit.errors import StreamkitError, UsageError
from streamkit.job.arguments import reducers_of, step_properties
from streamkit.job.backend import Listed
from streamkit.job.counters import Counters
from streamkit.job.flow import Flow, Progress
from streamkit.job.model import JOB_INPUT, Job, Step
from streamkit.job.shipping import scripts_of, shipped_paths
from streamkit.units import MIB

FORMAT_VERSION = 1
_LARGEST_READ = 16 * MIB
# Settings that cannot change what a finished step wrote.
_OF_THE_RUN = re.compile(
    r"streamkit\.(?!group)|mapreduce\.(task\.timeout|(map|reduce)\.(maxattempts|speculative|memory))"
)


class KeptSteps:
    def __init__(self, flow: Flow, folder: str | None, inputs: list[Listed]) -> None:
        """Without a folder, nothing is kept."""
        self._flow = flow
        self._files = flow.backend.files
        self._folder = folder or ""
        self._state = f"{folder}/state.json"
        self._has_stages = bool(folder) and (len(flow.job.steps) > 1 or flow.job.steps[0].is_loop)
        # Taken now, since a script may be edited while the job runs.
        self._fingerprints = _fingerprints(flow, inputs) if self._has_stages else {}

    def run_then(self, publish: Callable[[str], None]) -> None:
        """Run the job and publish its result, or else keep what was finished."""
        if self._flow.options.resume:
            self._restore()
        try:
            result = self._flow.run()
        except BaseException:
            self._save()
            raise
        publish(result)
        self._discard()

    def _restore(self) -> None:
        flow = self._flow
        try:
            state = json.loads(self._files.read(self._state) or '{"version": 1, "steps": {}}')
        except ValueError:
            raise UsageError(f"{self._state} is damaged. Run without --resume.") from None
        if state["version"] > FORMAT_VERSION:
            raise UsageError(f"{self._folder} was written by a newer streamkit. Upgrade, or run without --resume.")
        if not state["steps"]:
            flow.listener.note("No finished steps were kept for this output, so the job starts from the top.")
        present = self._files.names_in(self._folder) or []
        for step in flow.job.steps:
            saved = state["steps"].get(step.name)
            if not saved or step.name not in present or not all(map(flow.is_done, step.needs)):
                continue
            if saved["fingerprint"] != self._fingerprints.get(step.name):
                flow.listener.note(f"Step {step.name} runs again: its scripts, settings or inputs have changed.")
                continue
            counters = Counters()
            for group, name, value in saved["counters"]:
                counters.add((group, name), value)
            output = f"{self._folder}/{step.name}"
            flow.progress[step.name] = Progress(
                saved["rounds"], output, counters, saved["until_reported"], saved["is_done"]
            )

    def _save(self) -> None:
        finished = {name: progress for name, progress in self._flow.progress.items() if progress.rounds}
        if not finished or not self._has_stages:
            return
        try:
            self._files.remove(self._state)
            for name, progress in finished.items():
                if progress.output != (target := f"{self._folder}/{name}"):
                    self._files.remove(target)
                    self._files.move(progress.output, target)
            steps = {name: self._entry(name, progress) for name, progress in finished.items()}
            self._files.write(self._state, json.dumps({"version": FORMAT_VERSION, "steps": steps}).encode())
        except (OSError, StreamkitError):
            self._discard()  # the error that ended the job is the one to tell
            return
        self._flow.listener.note(
            f"The work of {', '.join(finished)} is kept in {self._folder}: --resume goes on from it."
        )

    def _discard(self) -> None:
        if self._has_stages:
            self._files.remove(self._folder)

    def _entry(self, name: str, progress: Progress) -> dict[str, object]:
        return {
            "fingerprint": self._fingerprints[name],
            "rounds": progress.rounds,
            "counters": [[*key, value] for key, value in progress.counters.items()],
            "until_reported": progress.until_reported,
            "is_done": progress.is_done,
        }


def _fingerprints(flow: Flow, inputs: list[Listed]) -> dict[str, str]:
    """A step's covers those of the steps that it reads."""
    job, options = flow.job, flow.options
    contents = {path: _content(path) for path in shipped_paths(job, job.files)}
    known = {JOB_INPUT: json.dumps(inputs)}
    for step in job.steps:
        properties = step_properties(job, step, options, {})
        facts = [
            *(step.commands, step.inputs, step.side, step.require, step.until, step.feedback, step.carry),
            *(step.formats, step.total_order),
            *(step.rounds, reducers_of(job, step, options), options.python, options.archives),
            {name: value for name, value in properties.items() if not _OF_THE_RUN.match(name)},
            [known[name] for name in (*step.inputs, *step.side.values())],
            {str(path.relative_to(job.folder)): _digest(contents[path]) for path in _files_of(job, step, contents)},
        ]
        known[step.name] = _digest(json.dumps(facts, sort_keys=True).encode())
    return known


def _files_of(job: Job, step: Step, contents: dict[Path, bytes]) -> set[Path]:
    """All that ships, but for other steps' scripts that nothing of this step mentions."""
    scripts = {other.name: {job.folder / name for name in scripts_of(other, job.folder)} for other in job.steps}
    others = set[Path]().union(*scripts.values()) - scripts[step.name]
    own = set(contents) - others
    while mentioned := {path for path in others - own if any(_mentions(contents[file], path) for file in own)}:
        own |= mentioned
    return own


def _mentions(content: bytes, script: Path) -> bool:
    name, stem = (re.escape(text.encode(errors="surrogateescape")) for text in (script.name, script.stem))
    return bool(re.search(rb"(?m)(?<!\w)%s\b|(?:import|\bfrom)\b.*\b%s\b" % (name, stem), content))


def _content(path: Path) -> bytes:
    status = path.stat()
    return path.read_bytes() if status.st_size <= _LARGEST_READ else b"%d %d" % (status.st_size, status.st_mtime_ns)


def _digest(content: bytes) -> str:
    import hashlib  # which a job of one step never needs

    return hashlib.sha256(content).hexdigest()
