"""Keeping a failed job's finished steps, and going on from them.

They lie in a hidden folder beside the output, one folder for each step, with state.json:

    {"version": 2, "steps": {NAME: {"fingerprint", "parts": [[name, size, changed]...], "rounds",
                                    "counters": [[group, name, value]...], "until_reported", "is_done",
                                    "rejects": [[folder, rejected, skipped, parts]...]}}}

Version 1 had no "parts". Its steps cannot be verified, so they run again.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from streamkit.errors import LaunchError, StreamkitError, UsageError
from streamkit.hadoop.counters import Counters
from streamkit.hadoop.wording import option
from streamkit.job.shipping import SNAPSHOT_FOLDER, snapshot
from streamkit.storage.files import InputFile
from streamkit.storage.layout import REJECTS
from streamkit.storage.local import cache_folder
from streamkit.workflow.flow import Flow, Progress
from streamkit.workflow.rejects import Rejects

FORMAT_VERSION = 2
_OWN_FILES = ("state.json", "state.json.new", "lock", ".DS_Store")
_NOTHING_KEPT = "No finished steps were kept for this output, so the job starts from the top."


class KeptSteps:
    def __init__(self, flow: Flow, folder: str, inputs: list[InputFile], scratch: Path) -> None:
        """The job's files are copied into `scratch`."""
        self._flow = flow
        self._files = flow.backend.files
        self._folder = folder
        self._state = f"{folder}/state.json"
        self._inputs = inputs
        self._scratch = scratch
        self._fingerprints: dict[str, str] = {}
        self._restored: dict[str, dict[str, Any]] = {}  # the entries of state.json that this run relies on
        self._state_read: bytes | None = None
        self._is_locked = False

    def run_then(self, publish: Callable[[str], None]) -> None:
        """Run the job and publish its result, or else keep what was finished."""
        flow = self._flow
        # One round of one step leaves nothing to resume, except on a cluster, where its download may fail.
        if len(flow.job.steps) == 1 and not flow.job.steps[0].is_loop and not flow.options.on_cluster:
            if flow.options.resume:
                flow.listener.note(_NOTHING_KEPT)
            return publish(flow.run())
        if inside := [file.path for file in self._inputs if f"/{os.path.basename(self._folder)}/" in file.path]:
            raise LaunchError(f"The input {inside[0]} lies among the kept steps that this run replaces. Move it out.")
        from streamkit.workflow.fingerprint import fingerprints

        with ExitStack() as cleanup:
            # Tasks run the very copies that are fingerprinted, so an edit during the run changes neither.
            flow.job = snapshot(flow.job, self._scratch / SNAPSHOT_FOLDER)
            self._fingerprints = fingerprints(flow.job, flow.options, self._inputs)
            if flow.options.resume:
                self._restore(cleanup)
            try:
                result = flow.run()
                self._refuse_if_replaced()
                publish(result)
            except BaseException:
                self._save()
                raise
            self._discard()

    def _restore(self, cleanup: ExitStack) -> None:
        flow = self._flow
        if self._files.entries_in(self._folder) is not None:
            cleanup.enter_context(self._locked())
            self._state_read = self._files.read(self._state)
        try:
            state = json.loads(self._state_read or '{"version": 2, "steps": {}}')
            if state["version"] > FORMAT_VERSION:
                raise UsageError(
                    f"{self._folder} was written by a newer streamkit. Upgrade, or leave out {option('--resume')}."
                )
            saved = {name: (entry, self._progress(name, entry)) for name, entry in state["steps"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise UsageError(f"{self._state} is damaged. Run without {option('--resume')}.") from None
        if not saved:
            flow.listener.note(_NOTHING_KEPT)
        for step in flow.job.steps:
            if step.name in saved and all(map(flow.is_done, step.needs)):
                entry, progress = saved[step.name]
                if doubt := self._doubt_about(step.name, entry):
                    flow.listener.note(f"Step {step.name} runs again: {doubt}.")
                else:
                    self._restored[step.name], flow.progress[step.name] = entry, progress

    def _progress(self, name: str, entry: dict[str, Any]) -> Progress:
        counters = Counters()
        for group, counter, value in entry["counters"]:
            counters.add((str(group), str(counter)), int(value))
        output = f"{self._folder}/{name}"
        rejects = tuple(
            Rejects(f"{self._folder}/{os.path.basename(folder)}", int(rejected), int(skipped))
            for folder, rejected, skipped, _ in entry.get("rejects", ())
        )
        reported, is_done = bool(entry["until_reported"]), bool(entry["is_done"])
        return Progress(int(entry["rounds"]), output, counters, reported, is_done, rejects)

    def _doubt_about(self, name: str, entry: dict[str, Any]) -> str | None:
        if "parts" not in entry:
            return "an earlier streamkit kept it, without the facts that would verify it"
        if entry.get("fingerprint") != self._fingerprints[name]:
            return "the job's files, or its settings or inputs, have changed"
        if not entry["parts"] or entry["parts"] != self._parts_of(name):
            return "its kept parts have changed"
        if any(not parts or parts != self._parts_of(folder) for folder, _, _, parts in entry.get("rejects", ())):
            return "its kept rejects have changed"
        return None

    def _parts_of(self, name: str) -> list[list[object]]:
        entries = [entry for entry in self._files.entries_in(f"{self._folder}/{name}") or [] if entry.name != REJECTS]
        if any(entry.is_folder for entry in entries):
            inside = self._files.entries_under(f"{self._folder}/{name}")
            entries = [entry for entry in inside if not entry.is_folder and not entry.name.startswith(f"{REJECTS}/")]
        return [[entry.name, entry.size, entry.changed] for entry in sorted(entries) if entry.name[:1] != "."]

    def _refuse_if_replaced(self) -> None:
        """Verify the kept steps once more, since the lock holds off only this machine's runs."""
        changed = (name for name, entry in self._restored.items() if entry["parts"] != self._parts_of(name))
        if self._restored and (self._files.read(self._state) != self._state_read or any(changed)):
            self._flow.progress.clear()
            raise StreamkitError(f"The steps kept in {self._folder} changed while this run read them. Run it again.")

    def _save(self) -> None:
        finished = {name: progress for name, progress in self._flow.progress.items() if progress.rounds}
        if not finished:
            return
        try:
            with self._locked():
                steps = {
                    name: entry for name, entry in self._restored.items() if entry["rounds"] == finished[name].rounds
                }
                self._write_state(steps)  # The state must never name a folder that is being replaced.
                for name in finished.keys() - steps.keys():
                    self._files.remove(f"{self._folder}/{name}")
                    if self._files.move(finished[name].output, f"{self._folder}/{name}"):
                        steps[name] = self._entry(name, finished[name])
                self._write_state(steps)
        except (OSError, StreamkitError) as error:  # The error that ended the job is the one to raise.
            self._flow.listener.note(f"The finished steps could not be kept. {error}")
            return
        if names := ", ".join(name for name in finished if name in steps):
            self._flow.listener.note(
                f"The work of {names} is kept in {self._folder}: {option('--resume')} goes on from it."
            )

    def _entry(self, name: str, progress: Progress) -> dict[str, object]:
        return {
            "fingerprint": self._fingerprints[name],
            "parts": self._parts_of(name),
            "rounds": progress.rounds,
            "counters": [[*key, value] for key, value in progress.counters.items()],
            "until_reported": progress.until_reported,
            "is_done": progress.is_done,
            "rejects": [self._keep_rejects(each) for each in progress.rejects],
        }

    def _keep_rejects(self, rejects: Rejects) -> list[object]:
        """Move a round's rejects among the kept steps, unless they are there, and return their entry."""
        name = os.path.basename(rejects.folder)
        if rejects.folder != (kept := f"{self._folder}/{name}"):
            self._files.remove(kept)
            self._files.move(rejects.folder, kept)
        return [name, rejects.rejected, rejects.skipped, self._parts_of(name)]

    def _write_state(self, steps: dict[str, Any]) -> None:
        self._files.write(self._state, json.dumps({"version": FORMAT_VERSION, "steps": steps}).encode())

    def _discard(self) -> None:
        with suppress(OSError, StreamkitError):  # The job has succeeded, whatever happens here.
            if (entries := self._files.entries_in(self._folder)) is not None:
                with self._locked():
                    own = [entry.name for entry in entries if not entry.is_file or entry.name in _OWN_FILES]
                    for name in [""] if len(own) == len(entries) else own:
                        self._files.remove(f"{self._folder}/{name}".rstrip("/"))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold off this machine's other runs. A cluster has no locks, so its folder is locked in the user's cache."""
        if self._is_locked:
            yield
            return
        in_cache = cache_folder() / "locks" / quote(os.fsencode(self._folder), "")[-200:]
        folder = Path(self._files.on_this_machine(self._folder) or in_cache)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with open(folder / "lock", "ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                advice = "Wait for it, or choose another output."
                raise LaunchError(f"Another run is using the steps kept in {self._folder}. {advice}") from None
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False
                fcntl.flock(lock, fcntl.LOCK_UN)  # A fork of the caller may keep the file open.
