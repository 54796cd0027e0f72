"""The variables that `mapreduce.map.env` and its like give to a task's container on YARN."""

import os
import re
import shutil
from collections.abc import Mapping

from streamkit.errors import Unsupported
from streamkit.job.conf import Conf
from streamkit.job.flags import split_command

TASK_FOLDER = "\0"  # stands for $PWD until a task has its folder, since no real value can hold it

_NAME = "[A-Za-z_][A-Za-z0-9_]*"
_REFERENCE = rf"\$({_NAME})|\$\{{({_NAME})\}}|\{{\{{({_NAME})\}}\}}"


def container_variables(conf: Conf, phase: str, inherited: Mapping[str, str]) -> dict[str, str]:
    """A name that is set twice gets both values, joined by a colon."""
    variables: dict[str, str] = {}
    if conf.get("mapreduce.framework.name") == "local":
        return variables
    for name, default in (("mapreduce.admin.user.env", ""), (f"mapreduce.{phase}.env", "mapred.child.env")):
        written = _written(conf, name, conf.get(name) or conf.get(default, ""))
        known = {**inherited, **variables, "PWD": TASK_FOLDER}
        for variable, value in written.items():
            # YARN puts the value between double quotes in a shell script, and sets variables in no fixed order.
            others = {"".join(groups) for groups in re.findall(_REFERENCE, value)} & written.keys() - {variable}
            if others or re.search(r'[$`"\\]|\{\{|\}\}', re.sub(_REFERENCE, "", value)):
                raise Unsupported(f"The shell's expansion of {variable}={value} in {name}")
            _append(variables, variable, _substituted(value, known))
    return variables


def refuse_other_program(command: str, path: str) -> None:
    """YARN looks for a command's program on the container's PATH, and the runner looks on the caller's."""
    program = "".join(split_command(command)[:1])
    if "/" in program or not (usual := shutil.which(program)):
        return
    for folder in path.split(":"):
        found = shutil.which(program, path=folder)
        if not os.path.isabs(folder) or (found and not os.path.samefile(found, usual)):
            raise Unsupported(f"Finding {program} on a PATH that a property sets, instead of naming it by its path,")
        if found:
            return


def _written(conf: Conf, name: str, listed: str) -> dict[str, str]:
    """Read `A=1,B=2`. The property NAME.B overrides the list's B."""
    written: dict[str, str] = {}
    for variable, value in re.findall(rf"(?:^|,)({_NAME})=([^,]*)", listed):
        _append(written, variable, value)
    return written | {key[len(name) + 1 :]: value for key, value in conf.items() if key.startswith(f"{name}.")}


def _substituted(value: str, known: Mapping[str, str]) -> str:
    return re.sub(_REFERENCE, lambda match: known.get("".join(match.groups("")), ""), value)


def _append(variables: dict[str, str], name: str, value: str) -> None:
    variables[name] = f"{variables[name]}:{value}" if name in variables else value
