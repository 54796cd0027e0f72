"""The local file system, as the step logic sees it."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from streamkit.errors import StreamkitError
from streamkit.formats.listing import list_inputs
from streamkit.job.backend import Listed
from streamkit.job.conf import Conf
from streamkit.local.reaper import remove_tree
from streamkit.local.scratch import Scratch


class LocalFiles:
    def __init__(self, conf: Conf) -> None:
        self._conf = conf

    def list_inputs(self, patterns: Sequence[str]) -> list[Listed]:
        return [Listed(path, size, str(modified)) for path, size, modified in list_inputs(patterns, self._conf)]

    def names_in(self, path: str) -> list[str] | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return os.listdir(path)
        return [""] if os.path.lexists(path) and not os.path.isdir(path) else None

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def move(self, source: str, target: str) -> bool:
        if os.path.lexists(target):
            return False
        os.makedirs(os.path.dirname(target), exist_ok=True)
        try:
            os.rename(source, target)
        except OSError as error:
            # The target was taken or the source went, by a rival's hand.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                raise
            return False
        return True

    def remove(self, path: str) -> None:
        remove_tree(path)

    def read(self, path: str) -> bytes | None:
        return Path(path).read_bytes() if os.path.exists(path) else None

    def write(self, path: str, content: bytes) -> None:
        Path(path).write_bytes(content)


def make_holder(output: str, scratch: Scratch) -> Path:
    """A hidden folder on the output's file system, which goes when the run ends."""
    nearest = next(folder for folder in Path(output).parents if os.path.lexists(folder))
    holder = nearest / f".streamkit-{os.urandom(6).hex()}"
    scratch.note("folder", str(holder))
    try:
        holder.mkdir()
    except OSError as error:
        raise StreamkitError(f"The output {output} cannot be made in {nearest}: {error.strerror}.") from None
    return holder
