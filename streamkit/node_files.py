"""Reading a job's input and adding to its output from inside a task, wherever those lie.

This goes to a cluster's nodes, so it imports nothing of streamkit and keeps to Python 3.6.
"""

import os
import posixpath
import re
import shutil
import subprocess
import tempfile
from typing import IO, List, Optional


def on_this_machine(uri: str) -> Optional[str]:
    """Return the name that `open` has for one of Hadoop's paths, or None if it lies on another file system."""
    match = re.match(r"([A-Za-z][\w+.-]*):(?://[^/]*)?(/.*)", uri, re.DOTALL)
    if not match:
        return uri
    if match.group(1) == "file":
        return match.group(2)
    if match.group(1) == "hdfs" and os.environ.get("STREAMKIT_ENV") and os.environ.get("STREAMKIT_HDFS"):
        return os.environ["STREAMKIT_HDFS"] + match.group(2)  # The stand-in for HDFS is a folder.
    return None


def fetch(uri: str, local_path: str) -> None:
    """Copy one file to this machine. The URI is never a pattern. A failure raises OSError."""
    source = on_this_machine(uri)
    if source:
        shutil.copyfile(source, local_path)
        return
    with open(local_path, "wb") as copy:
        _hadoop_fs(["-cat", _escaped(uri)], copy)


def fetch_text(uri: str, local_path: str) -> None:
    """Copy one file to this machine, and have Hadoop decompress it on the way."""
    with open(local_path, "wb") as copy:
        _hadoop_fs(["-text", _escaped(uri)], copy)


def put_into_output(local_folder: str) -> None:
    """Copy a folder's files and subfolders into the task's output, beside what is there. A failure raises OSError."""
    if not os.listdir(local_folder):
        return
    output = os.environ["mapreduce_task_output_dir"].rstrip("/")
    target = on_this_machine(output)
    if target:
        for folder, _, names in os.walk(local_folder):
            inside = os.path.normpath(os.path.join(target, os.path.relpath(folder, local_folder)))
            os.makedirs(inside, exist_ok=True)
            for name in names:
                shutil.copyfile(os.path.join(folder, name), os.path.join(inside, name))
        return
    # Hadoop merges a folder into one of the same name. The link also keeps odd names off its command line.
    parent, name = posixpath.split(output)
    with tempfile.TemporaryDirectory() as holder:
        os.symlink(os.path.abspath(local_folder), os.path.join(holder, name))
        _hadoop_fs(["-mkdir", "-p", output])
        _hadoop_fs(["-put", "-f", "file://" + os.path.join(holder, name), _escaped(parent)])


def _escaped(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


def _hadoop_fs(arguments: List[str], output: Optional[IO[bytes]] = None) -> None:
    """Run `hadoop fs`. It must touch neither the task's stdin nor its stdout."""
    command = _shell_command() + arguments
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=output or subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-2000:]
        raise OSError("`hadoop fs {}` failed: {}".format(" ".join(arguments), said))


def _shell_command() -> List[str]:
    """Find `hadoop fs`. A container may have no `hadoop` on its PATH, but it has Java and Hadoop's class path."""
    variables = os.environ
    if all(variables.get(name) for name in ("CONTAINER_ID", "JAVA_HOME", "CLASSPATH")):
        java = os.path.join(variables["JAVA_HOME"], "bin", "java")
        return [java, "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "org.apache.hadoop.fs.FsShell"]
    homes = [variables[name] for name in ("HADOOP_HOME", "HADOOP_COMMON_HOME") if variables.get(name)]
    for program in [os.path.join(home, "bin", "hadoop") for home in homes] + ["hadoop"]:
        if shutil.which(program):
            return [program, "fs"]
    raise OSError("This task has no `hadoop` command. Set HADOOP_HOME for it, with -D HADOOP_HOME=FOLDER.")
