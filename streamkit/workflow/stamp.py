"""What an output was made from, which `--if-changed` keeps in it as `_streamkit.json`:

    {"version": 1, "fingerprint": "3083afb4...", "parts": {NAME: [SIZE, TIME]...}}

A stamp that is missing, damaged or of another version counts as a change, so the job runs.
"""

import json
from contextlib import suppress
from pathlib import Path

from streamkit.errors import StreamkitError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import escape_glob, is_remote
from streamkit.storage.inputs import files_named
from streamkit.storage.listing import list_inputs

FORMAT_VERSION = 1
_NAME = "_streamkit.json"


class Stamp:
    def __init__(self, fingerprint: str, output: str) -> None:
        self._fingerprint, self._output = fingerprint, output

    def is_in_output(self) -> bool:
        """Say whether the output is whole, and was made by this job from these inputs."""
        with suppress(StreamkitError, OSError, ValueError):
            [file] = files_named(f"{self._output}/{_NAME}")
            with file.opened() as opened:
                kept = json.loads(opened.read(file.size))
            # On a store, an upload that was cut short has no marker.
            is_whole = not is_remote(self._output) or bool(files_named(f"{self._output}/_SUCCESS"))
            return is_whole and kept == self._content(self._output)
        return False

    def add_to(self, result: str) -> None:
        Path(result, _NAME).write_text(json.dumps(self._content(result)) + "\n")

    def _content(self, folder: str) -> dict[str, object]:
        """A rename keeps a part's time of modification, but an upload does not."""
        parts = {
            file.path.removeprefix(f"{folder}/"): [
                file.size,
                "" if is_remote(self._output) else file.version.split()[0],
            ]
            for file in list_inputs([escape_glob(folder)], Conf({Conf.recursive: "true"}))
        }
        return {"version": FORMAT_VERSION, "fingerprint": self._fingerprint, "parts": parts}
