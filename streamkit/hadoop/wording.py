"""How the command in hand spells an option, so that advice names only what its reader can write.

A process runs one command, which the command line names here. Until it does, the reader is a caller of the API.
"""

import shlex

_RESOURCES = {f"streamkit.{name}": f"--{name} {{}}" for name in ("memory", "workers", "scratch")}
_OVERWRITE = {"streamkit.overwrite": "--overwrite"}
_PHASES = {"streamkit.trace": "--trace", "streamkit.debug": "--debug", "streamkit.keep.phases": "--keep-phases {}"}
# The properties for which a command has an option of its own.
_OWN_OPTIONS = {
    "run": _RESOURCES | _OVERWRITE | _PHASES,
    "submit": _OVERWRITE,
    "sort": _RESOURCES,
    "api": {"streamkit.overwrite": "overwrite=True", "streamkit.trace": "trace=True"},
}
_TAKE_NO_PROPERTIES = ("sort", "cat")

_command = "api"


def speak_for(command: str) -> None:
    """Name the command in hand."""
    global _command
    _command = command


def setting(name: str, value: object) -> str:
    """Return what sets a property under the command in hand, or nothing if it cannot be set there."""
    if own := _OWN_OPTIONS.get(_command, {}).get(name):
        return own.format(value)
    if _command == "api":
        return f"properties={ {name: str(value)}!r}"
    return "" if _command in _TAKE_NO_PROPERTIES else "-D " + shlex.quote(f"{name}={value}")


def offer(sentence: str, name: str, value: object) -> str:
    """Return the sentence with the setting in place of its {}, or nothing if the command has no such setting."""
    return sentence.format(spelled) if (spelled := setting(name, value)) else ""


def option(flag: str, value: str = "") -> str:
    """Return an option of `run` or `submit`, which to a caller of the API is a keyword."""
    if _command == "api":
        return f"{flag.removeprefix('--').replace('-', '_')}={value or True}"
    return f"{flag} {value}".rstrip()
