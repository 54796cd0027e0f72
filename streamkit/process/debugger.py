"""The runner's side of --debug: it gives each Python script `debug_hook.py`, and learns when the user has quit."""

import marshal
import os
import shutil
from contextlib import suppress
from pathlib import Path

from streamkit.errors import StreamkitError, UsageError
from streamkit.hadoop.wording import setting


def find_terminal() -> str:
    """Return the terminal's device. A script has a session of its own, so /dev/tty means nothing to it."""
    for stream in (2, 0, 1):
        with suppress(OSError):
            os.close(os.open(device := os.ttyname(stream), os.O_RDWR | os.O_NOCTTY))
            return device
    raise UsageError(
        f"{setting('streamkit.debug', 'true')} needs a terminal for pdb's prompt, and stdin, stdout and stderr are not "
        f"one that it can open. Run the command in a terminal, or use {setting('streamkit.trace', 'true')}."
    )


class Debugger:
    """It serves one script at a time, through files in `folder`."""

    def __init__(self, terminal: str, folder: Path) -> None:
        self._terminal = terminal
        self._folder = folder

    def prepare(self, title: str, originals: dict[str, str], variables: dict[str, str]) -> dict[str, str]:
        """Return the variables with which the next script can open pdb. With no title, it never stops.

        `originals` maps the task's copies to the user's files.
        """
        if not self._folder.exists():
            self._folder.mkdir()
            shutil.copyfile(Path(__file__).with_name("debug_hook.py"), self._folder / "sitecustomize.py")
        resolved = {os.path.realpath(copy): os.path.abspath(original) for copy, original in originals.items()}
        (self._folder / "session").write_bytes(marshal.dumps((self._terminal, title, resolved), 2))
        search_path = filter(None, [str(self._folder), variables.get("PYTHONPATH")])
        return variables | {"PYTHONPATH": os.pathsep.join(search_path)}

    def raise_if_quit(self) -> None:
        if (self._folder / "quit").exists():
            raise StreamkitError("You quit the debugger, so the job has ended.")
