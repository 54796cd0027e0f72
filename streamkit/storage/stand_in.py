"""The stand-in for HDFS under `streamkit env`: an ordinary folder, out of which no path or link leads."""

import os
import posixpath
import pwd
from contextlib import suppress

from streamkit.errors import LaunchError
from streamkit.hadoop.paths import SCHEME

# `streamkit env` sets this variable to the default file system: `hdfs`, or `local` for --local.
MODE_VARIABLE = "STREAMKIT_ENV"
NAME_NODE = "hdfs://localhost:9000"


def is_active() -> bool:
    """Say whether `hdfs://` means the stand-in."""
    return bool(os.environ.get(MODE_VARIABLE))


def is_default() -> bool:
    """Say whether a path without a scheme means the stand-in."""
    return os.environ.get(MODE_VARIABLE) == "hdfs"


def user() -> str:
    name = os.environ.get("HADOOP_USER_NAME", "")
    with suppress(KeyError):  # A container may run as a user who has no name.
        name = name or pwd.getpwuid(os.getuid()).pw_name
    return name or str(os.getuid())


def home() -> str:
    return f"/user/{user()}"


def root() -> str:
    """Return the folder on the disk. It may not exist yet."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    return os.path.realpath(os.environ.get("STREAMKIT_HDFS") or f"{data}/streamkit/hdfs")


def prepared_root() -> str:
    """Return the folder on the disk. A new one is private, and has the user's home in it."""
    folder = root()
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        if not os.listdir(folder):
            os.makedirs(folder + absolute("."), exist_ok=True)
    except OSError as error:
        raise LaunchError(f"The stand-in for HDFS cannot be kept in {folder}: {error.strerror}.") from None
    return folder


def absolute(path: str) -> str:
    """Return a plain path or an `hdfs://` URI as a path from the stand-in's top, where `..` stops."""
    path = (path[scheme.end() :] or "/") if (scheme := SCHEME.match(path)) else posixpath.join(home(), path)
    return posixpath.normpath("/" + path.lstrip("/"))


def on_disk(path: str) -> str:
    """Return where a plain path or an `hdfs://` URI lies on the disk."""
    place = (prepared_root() + absolute(path)).rstrip("/")
    refuse_escape(place)
    return place


def holds(place: str) -> bool:
    """Say whether an absolute path on the disk is in the stand-in, without following links."""
    return is_active() and f"{place}/".startswith(f"{root()}/")


def refuse_escape(place: str) -> None:
    if not f"{os.path.realpath(place)}/".startswith(f"{root()}/"):
        raise LaunchError(
            f"{uri_of(place)} leads out of the stand-in for HDFS, which has no links. Copy the data in instead."
        )


def uri_of(place: str) -> str:
    """Return the `hdfs://` URI of a path on the disk that the stand-in holds."""
    return NAME_NODE + (place.removeprefix(root()) or "/")
