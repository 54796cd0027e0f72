"""The `hadoop`, `hdfs`, `mapred` and `yarn` commands that `streamkit env` puts on PATH.

Scripts call `hdfs dfs` many times, so nothing that is slow to import is on the way to it.
"""

import os
import sys
from typing import NoReturn

from streamkit import __version__
from streamkit.errors import StreamkitError
from streamkit.hadoop.commands import DAEMON_SCRIPTS, HADOOP_VERSION
from streamkit.hadoop.wording import speak_for
from streamkit.storage import stand_in

_VERBS = {
    "hadoop": ("fs", "jar", "version"),
    "hdfs": ("dfs", "version"),
    "mapred": ("streaming", "version"),
    "yarn": ("jar", "version"),
}
_DAEMONS = {
    *("namenode", "secondarynamenode", "datanode"),
    *("resourcemanager", "nodemanager", "proxyserver", "timelineserver", "historyserver"),
}
_VERSION = f"""\
Hadoop {HADOOP_VERSION} stand-in (streamkit {__version__})
This is not Apache Hadoop. It runs streaming jobs on this machine, with no Java and no daemons."""


def main() -> NoReturn:
    """Run the tool that the first argument names."""
    tool, *words = sys.argv[1:]
    speak_for("cat")  # Like `cat`, `hdfs dfs` has no settings. A job names its own command later.
    try:
        sys.exit(_run(tool, words))
    except StreamkitError as error:
        from streamkit.report.failure import explain

        sys.exit(f"streamkit: {explain(error)}")


def _run(tool: str, words: list[str]) -> int:
    # `submit` clears the variable, so this also stops it from reaching the stand-in through a wrapper script.
    if not stand_in.is_active():
        raise StreamkitError(f"This `{tool}` is a stand-in, not a real Hadoop. It works only under `streamkit env`.")
    if tool in DAEMON_SCRIPTS:
        return _do_nothing(tool)
    options = _take_options(tool, words)
    verb, *arguments = words or ["--help"]
    if verb in _DAEMONS and options.get("--daemon") in ("start", "stop", "status"):
        return _do_nothing(f"{tool} --daemon {options['--daemon']} {verb}")
    match tool, verb, *arguments:
        case ("hadoop", "fs" | "dfs", *_) | ("hdfs", "dfs", *_):
            from streamkit.fs_shell.main import run

            return run(arguments)
        case ("hadoop" | "yarn", "jar", *_):
            _run_command(["jar", *arguments], options)
        case ("mapred", "streaming", *_):
            _run_command(["streaming", *arguments], options)
        case (_, "version", *_):
            print(_VERSION)
        case ("hadoop" | "hdfs", "namenode", "-format", *_):
            return _do_nothing(
                f"{tool} namenode -format", "The stand-in for HDFS needs no format, and keeps its files."
            )
        case ("hadoop" | "hdfs", "dfsadmin", "-safemode", "get" | "leave" | "wait" | "forceExit"):
            print("Safe mode is OFF")
        case ("hdfs", "getconf", "-confKey", "fs.defaultFS" | "fs.default.name"):
            print(stand_in.NAME_NODE if stand_in.is_default() else "file:///")
        case (_, "--help" | "-help" | "-h" | "help", *_):
            print(f"Usage: {tool} [--config DIR] {'|'.join(_VERBS[tool])} [ARGUMENTS]\n\n{_VERSION}")
            return 0 if words else 1
        case ("hadoop" | "mapred", "job", *_):
            raise StreamkitError(f"`{tool} job` is not emulated. A job prints its counters on stderr when it ends.")
        case _:
            raise StreamkitError(
                f"`{' '.join([tool, *words[:3]])}` is not emulated. Under `streamkit env`, {tool} is for: "
                f"{', '.join(_VERBS[tool])}."
            )
    return 0


def _take_options(tool: str, words: list[str]) -> dict[str, str]:
    """Remove the options that come before the verb, and return them."""
    options = {}
    while words and words[0] in ("--config", "--daemon", "--loglevel", "--debug"):
        name = words.pop(0)
        if name != "--debug":
            if not words:
                raise StreamkitError(f"{tool} {name} needs a value.")
            options[name] = words.pop(0)
    if not os.path.isdir(options.get("--config", "/")):
        raise StreamkitError(f"Cannot find the configuration folder {options['--config']!r}.")
    return options


def _do_nothing(command: str, reason: str = "The stand-in for Hadoop has no daemons.") -> int:
    print(f"streamkit: `{command}` has nothing to do. {reason}", file=sys.stderr)
    return 0


def _run_command(arguments: list[str], options: dict[str, str]) -> NoReturn:
    """Run one of streamkit's commands. The job gets the properties in the mapred-site.xml of --config."""
    from streamkit.cli.main import main as streamkit

    site = os.path.join(options["--config"], "mapred-site.xml") if "--config" in options else ""
    streamkit(arguments, ["-conf", site] if os.path.isfile(site) else [])
