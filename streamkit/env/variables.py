"""The variables that select the stand-in for Hadoop, and the way back from them to a real one."""

import os

from streamkit.env.home import is_in_a_home, prepared_home
from streamkit.storage.stand_in import MODE_VARIABLE, user

# Each of these variables names a place in the home.
_PLACES = {"HADOOP_HOME": ".", "HADOOP_MAPRED_HOME": ".", "HADOOP_CONF_DIR": "etc/hadoop"}
# A value that the stand-in hides is kept under its name with this prefix, for `submit`.
_HIDDEN = "STREAMKIT_OUTER_"


def stand_in_variables(local: bool) -> dict[str, str]:
    """Return the variables to set. Setting them a second time changes nothing."""
    home, outer = prepared_home(), outer_environment()
    path = [str(home / "bin"), str(home / "sbin"), outer.get("PATH", os.defpath)]
    return {
        MODE_VARIABLE: "local" if local else "hdfs",
        "USER": os.environ.get("USER") or user(),  # Scripts write /user/$USER, and a container may not set it.
        "PATH": os.pathsep.join(filter(None, path)),
        **{name: str(home / place) for name, place in _PLACES.items()},
        **{_HIDDEN + name: outer[name] for name in _PLACES if name in outer},
    }


def activate_env(local: bool = False) -> None:
    """Do for this process, and for the commands that it starts, what `streamkit env` does for a shell.

    In a notebook, `!hdfs dfs -ls` and `!hadoop jar ...` work from then on. `local` is the command's --local.
    """
    os.environ.update(stand_in_variables(local))


def outer_environment() -> dict[str, str]:
    """Return this process's variables as they would be without `streamkit env`."""
    outer = {name: value for name, value in os.environ.items() if name != MODE_VARIABLE}
    for name in _PLACES:
        hidden = outer.pop(_HIDDEN + name, None)
        if name in outer and is_in_a_home(outer[name]):
            del outer[name]
            if hidden is not None:
                outer[name] = hidden
    if "PATH" in outer:
        outer["PATH"] = os.pathsep.join(entry for entry in outer["PATH"].split(os.pathsep) if not is_in_a_home(entry))
    # A script may have made more variables from HADOOP_HOME, such as HADOOP_COMMON_HOME or YARN_CONF_DIR.
    return {
        name: value
        for name, value in outer.items()
        if not (name.startswith(("HADOOP_", "YARN_")) and is_in_a_home(value))
    }
