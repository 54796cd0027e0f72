"""A job's properties, read by the rules of Hadoop's Configuration."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Self

from streamkit.errors import Unsupported, UsageError
from streamkit.hadoop.aliases import NEW_NAMES

# Hadoop has a thousand defaults. These are the ones that scripts are known to read.
DEFAULTS = {
    "mapreduce.job.name": "streamjob.jar",
    "mapreduce.job.queuename": "default",
    "mapreduce.job.reduces": "1",
    "mapreduce.map.maxattempts": "4",
    "mapreduce.reduce.maxattempts": "4",
    "mapreduce.task.timeout": "600000",
    "mapreduce.task.io.sort.mb": "100",
    "mapreduce.task.io.sort.factor": "10",
    "mapreduce.output.fileoutputformat.compress": "false",
    "io.file.buffer.size": "4096",
    "fs.defaultFS": "file:///",
}
# Hadoop or its JVM may have a value for a name that starts like this.
HADOOPS_OWN = re.compile(
    r"(mapreduce|mapred|yarn|hadoop|dfs|fs|io|ipc|java|os|sun)\.|file\.encoding|user\.(language|country|timezone)"
)

_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_OF_THE_JVM = {"file.separator": "/", "path.separator": ":", "line.separator": "\n"}
_MOST_EXPANSIONS = 20
_JAVA_BLANKS = "".join(map(chr, range(33)))


def java_trim(text: str) -> str:
    return text.strip(_JAVA_BLANKS)


def parse_int(text: str, name: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,19}|-?0[xX][0-9a-fA-F]{1,16}", text):
        raise UsageError(f"{name} must be a whole number, not {text!r}.")
    return int(text, 16 if "x" in text.lower() else 10)


def refuse_unknown_default(expanded: str) -> str:
    """Return an expanded value, unless Hadoop might expand it further."""
    if (match := _VARIABLE.search(expanded)) and HADOOPS_OWN.match(NEW_NAMES.get(match[1], match[1])):
        raise Unsupported(f"Hadoop's own value for {match[0]}, which -D {match[1]}=VALUE would replace,")
    return expanded


class Configuration:
    """Properties by name. An empty value counts as unset, since Hadoop loses it when it writes job.xml."""

    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        self._values: dict[str, str] = {}
        for name, value in (values or {}).items():
            self[name] = value

    def __setitem__(self, name: str, value: str) -> None:
        name = java_trim(name)
        self._values[NEW_NAMES.get(name, name)] = value

    def __contains__(self, name: str) -> bool:
        return bool(self._values.get(name))

    def __or__(self, values: Mapping[str, str]) -> Self:
        return type(self)(self._values | dict(values))

    def as_written(self) -> dict[str, str]:
        return {name: value for name, value in self._values.items() if value}

    def items(self) -> Iterator[tuple[str, str]]:
        return ((name, self.expand(value)) for name, value in self._values.items() if value)

    def get(self, name: str, default: str = "") -> str:
        value = self._values.get(name)
        return refuse_unknown_default(self.expand(value)) if value else default

    def get_int(self, name: str, default: int) -> int:
        return parse_int(java_trim(self.get(name, str(default))), name)

    def get_bool(self, name: str, default: bool) -> bool:
        return {"true": True, "false": False}.get(java_trim(self.get(name)).lower(), default)

    def expand(self, value: str, of_task: Mapping[str, str] | None = None) -> str:
        """Replace each `${name}`. Hadoop stops at the first name that it does not know, and leaves the rest."""
        expanded = value
        for _ in range(_MOST_EXPANSIONS):
            match = _VARIABLE.search(expanded)
            replacement = ((of_task or {}).get(match[1]) or self._variable(match[1])) if match else None
            if not match or replacement is None:
                return expanded
            if match[0] in replacement:
                return value
            expanded = expanded[: match.start()] + replacement + expanded[match.end() :]
        raise UsageError(
            f"The property value {value!r} needs more than {_MOST_EXPANSIONS} substitutions, as a circle does."
        )

    def _variable(self, name: str) -> str | None:
        if match := re.fullmatch(r"env\.(.+?)(?:(:?-)(.*))?", name):
            value = os.environ.get(match[1])
            return match[3] if value is None or (not value and match[2] == ":-") else value
        if name == "user.name" or (name == "mapreduce.job.user.name" and name not in self):
            import getpass

            return getpass.getuser()
        if name in ("user.dir", "user.home"):
            return os.getcwd() if name == "user.dir" else os.path.expanduser("~")
        name = NEW_NAMES.get(name, name)
        return _OF_THE_JVM.get(name) or self._values.get(name) or DEFAULTS.get(name)


@lru_cache(1024)
def variable_name(property_name: str) -> str:
    """Return the environment variable that holds a property. Java replaces each UTF-16 unit of its name."""
    return re.sub(r"[^A-Za-z0-9]", lambda match: "__" if match[0] > "\uffff" else "_", property_name)


def refuse_control_characters(properties: Iterable[tuple[str, str]]) -> None:
    for name, value in properties:
        if control := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", name + value):
            if name == "stream.addenvironment":
                raise UsageError(
                    f"A -cmdenv value holds the control character {control[0]!r}, which Hadoop cannot write into "
                    f"job.xml. Pass its number, {ord(control[0])}, and let the script make the character."
                )
            raise UsageError(
                f"The property {name} holds the control character {control[0]!r}, which Hadoop cannot write "
                "into job.xml. Let the scripts translate it to a tab."
            )
