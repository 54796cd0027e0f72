"""Finding and calling the `hadoop`, `mapred` and `yarn` commands."""

import glob
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from streamkit.env.home import is_in_a_home
from streamkit.env.variables import outer_environment
from streamkit.errors import StreamkitError
from streamkit.hadoop.wording import option

LOG_SETTINGS = Path(__file__).with_name("log4j.properties")

_HOMES = ("/usr/lib/hadoop", "/opt/hadoop", "/usr/local/hadoop", "/opt/homebrew/opt/hadoop/libexec")
_JAR = "hadoop-streaming*.jar"
_JAR_FOLDERS_IN_A_HOME = (
    "share/hadoop/tools/lib",
    "libexec/share/hadoop/tools/lib",
    ".",
    "../hadoop-mapreduce",
    "../lib/hadoop-mapreduce",
)
_JAR_FOLDERS_OF_DISTRIBUTIONS = (
    "/usr/lib/hadoop-mapreduce",
    "/usr/lib/hadoop",
    "/usr/hdp/current/hadoop-mapreduce-client",
    "/opt/cloudera/parcels/CDH/lib/hadoop-mapreduce",
)


class NoHadoop(StreamkitError):
    """The `hadoop` command or the streaming jar was not found."""


@dataclass
class Client:
    hadoop: str  # the command's path
    streaming_jar: str
    prefix: list[str] = field(default_factory=list)  # goes before every command, to enter a temporary cluster
    environment: dict[str, str] = field(default_factory=dict)

    @classmethod
    def find(cls, hadoop: str | None, streaming_jar: str | None) -> "Client":
        """Find a real Hadoop. The stand-in of `streamkit env` is never taken for one."""
        outer = outer_environment()
        homes = [home] if (home := outer.get("HADOOP_HOME")) else []
        command = _find_command(hadoop, homes, outer.get("PATH", os.defpath))
        if streaming_jar and is_in_a_home(streaming_jar):
            raise StreamkitError(
                f"{streaming_jar} is an empty stand-in from `streamkit env`. Name a real Hadoop's jar."
            )
        return cls(command, _find_jar(streaming_jar, [str(Path(command).resolve().parent.parent), *homes]))

    def tool(self, name: str) -> str:
        beside = os.path.join(os.path.dirname(self.hadoop), name)
        return beside if os.access(beside, os.X_OK) else name

    def start(self, tool: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
        """Start a command in its own session, so that Ctrl-C reaches only streamkit, which then cleans up in order."""
        environment = outer_environment() | self.environment
        # The JVM reads this variable last, so it wins over whatever the site's scripts pass.
        own = f"-Dlog4j.configuration={LOG_SETTINGS.as_uri()} -Dfile.encoding=UTF-8 -Dstdout.encoding=UTF-8"
        environment["_JAVA_OPTIONS"] = f"{environment.get('_JAVA_OPTIONS', '')} {own}".strip()
        if environment.get("LC_ALL") in ("C", "POSIX"):
            environment["LC_ALL"] = "C.UTF-8"  # Java would turn a path's other characters into question marks.
        environment.pop("PYTHONUNBUFFERED", None)
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [*self.prefix, self.tool(tool), *arguments]
        return subprocess.Popen(command, env=environment, start_new_session=True, **options)

    def call(self, tool: str, *arguments: str, stdin: bytes = b"") -> tuple[int, str, str]:
        """Run a command, and return its exit code, stdout and stderr."""
        with self.start(tool, *arguments, stdin=subprocess.PIPE) as process:
            try:
                output, log = process.communicate(stdin)
            finally:
                process.kill()
        return process.returncode, os.fsdecode(output), os.fsdecode(log)

    def classpath(self) -> list[str]:
        code, output, log = self.call("hadoop", "classpath")
        # Warnings on stdout may name jars too, so the line with the most entries is taken.
        lines = [line.split(":") for line in output.splitlines() if re.search(r"(\.jar|/\*)(:|$)", line)]
        if code or not lines:
            raise StreamkitError(f"`hadoop classpath` gave no class path. It said: {(log + output)[-500:].strip()}")
        return max(lines, key=len)

    def conf_files(self) -> dict[str, Path]:
        """Return the configuration's files by name. As in Java, the first folder on the class path with a name wins."""
        folders = [Path(entry) for entry in reversed(self.classpath()) if is_conf_folder(entry)]
        return {file.name: file.absolute() for folder in folders for file in folder.iterdir()}


def is_conf_folder(path: str) -> bool:
    return bool(path) and any(Path(path, f"{name}-site.xml").is_file() for name in ("core", "hdfs", "yarn", "mapred"))


def conf_variables(folder: str) -> dict[str, str]:
    """Return the variables that make every Hadoop command read this configuration before any other."""
    first = dict.fromkeys(("HADOOP_USER_CLASSPATH_FIRST", "YARN_USER_CLASSPATH_FIRST"), "")
    return first | {"HADOOP_CONF_DIR": folder, "YARN_CONF_DIR": folder}


def _find_command(given: str | None, homes: list[str], path: str) -> str:
    usual = ["hadoop", *(f"{home}/bin/hadoop" for home in (*homes, *_HOMES))]
    places = [given, f"{given}/bin/hadoop"] if given else usual
    for place in places:
        for folder in path.split(os.pathsep):
            if (found := shutil.which(place, path=folder or ".")) and not is_in_a_home(found):
                return os.path.abspath(found)
    looked = ", ".join("PATH" if place == "hadoop" else place for place in places)
    advice = f"Set HADOOP_HOME, or give {option('--hadoop', 'PATH')}."
    if any(is_in_a_home(shutil.which(place) or place) for place in places):
        raise NoHadoop(
            f"No real Hadoop was found: the `hadoop` of `streamkit env` is a stand-in, not a cluster. Looked in: "
            f"{looked}. {advice} To run the job on this machine, use `streamkit run`."
        )
    raise NoHadoop(f"No `hadoop` command was found. Looked in: {looked}. {advice}")


def _find_jar(given: str | None, homes: list[str]) -> str:
    folders = [os.path.normpath(f"{home}/{place}") for home in dict.fromkeys(homes) for place in _JAR_FOLDERS_IN_A_HOME]
    folders += _JAR_FOLDERS_OF_DISTRIBUTIONS
    patterns = [glob.escape(given)] if given else [f"{glob.escape(folder)}/{_JAR}" for folder in folders]
    for pattern in patterns:
        for jar in sorted(glob.glob(pattern)):
            if not jar.endswith(("-sources.jar", "-tests.jar")):
                return os.path.abspath(jar)
    raise NoHadoop(
        f"No streaming jar was found. Looked for: {', '.join(patterns)}. Give {option('--streaming-jar', 'PATH')}."
    )
