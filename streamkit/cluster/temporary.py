"""HDFS and YARN on this machine, for the length of one job.

The daemons have no authentication and some listen on every interface. So they live in a network
namespace with only a loopback, which no other machine or user can reach, and clients enter it.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from streamkit.cluster import daemons
from streamkit.cluster.client import LOG_SETTINGS, Client, conf_variables, is_conf_folder
from streamkit.env.variables import outer_environment
from streamkit.errors import StreamkitError
from streamkit.hadoop.conf_file import write_file
from streamkit.storage.links import plain_root

# The process namespace makes every daemon and container end with the first process.
_UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--uts", "--pid", "--fork", "--kill-child"]
_FIFO = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"
_HOST = "127.0.0.1"


class NoNamespaces(StreamkitError):
    def __init__(self, reason: str) -> None:
        super().__init__(
            f"A temporary cluster needs a private network namespace, and this machine gives none ({reason}). "
            "Without one, anybody could run code through its daemons. Submit to Hadoop's local mode instead."
        )


@contextmanager
def temporary_cluster(client: Client, node_managers: int, settings: dict[str, str] | None = None) -> Iterator[Client]:
    """Start a cluster, and yield a client of it. `settings` are added to its configuration."""
    _require_namespaces()
    folder = Path(tempfile.mkdtemp(prefix="streamkit-cluster-", dir=plain_root()))
    try:
        environment = _configure(client, folder, node_managers, settings or {})
        variables = outer_environment() | environment
        command = [*_UNSHARE, sys.executable, "-I", daemons.__file__, str(folder), str(node_managers)]
        command += [client.tool(name) for name in ("hdfs", "yarn", "mapred")]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables, start_new_session=True
        ) as keeper:
            assert keeper.stdout
            if (answer := keeper.stdout.readline().decode(errors="replace")) != daemons.READY:
                raise StreamkitError(f"The temporary cluster did not start. {answer}{keeper.stdout.read().decode()}")
            enter = ["nsenter", f"--target={keeper.pid}", "--user", "--net", "--uts", "--preserve-credentials"]
            yield replace(client, prefix=enter, environment=environment)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def how_to_enter(client: Client) -> str:
    conf = [f"{name}={value}" for name, value in conf_variables(client.environment["HADOOP_CONF_DIR"]).items()]
    return shlex.join([*client.prefix, "env", *conf, f"PATH={os.path.dirname(client.hadoop)}:"]) + '"$PATH" bash'


def _require_namespaces() -> None:
    for tool in ("unshare", "nsenter"):
        if not shutil.which(tool):
            raise NoNamespaces(f"there is no {tool}, which comes with Linux")
    trial = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True)
    if trial.returncode:
        raise NoNamespaces(trial.stderr.strip())


def _configure(client: Client, folder: Path, node_managers: int, settings: dict[str, str]) -> dict[str, str]:
    """Write a configuration for each node, and return the variables that select the first."""
    classpath = ",".join(entry for entry in client.classpath() if not is_conf_folder(entry))
    variables = client.conf_files().get("hadoop-env.sh")
    for node in range(node_managers):
        conf = folder / f"conf-{node}"
        conf.mkdir()
        shutil.copyfile(LOG_SETTINGS, conf / LOG_SETTINGS.name)
        if variables:
            shutil.copyfile(variables, conf / variables.name)
        properties = _shared_properties(folder, classpath) | _node_properties(folder, node) | settings
        for site in ("core", "hdfs", "yarn", "mapred"):
            write_file(conf / f"{site}-site.xml", properties)
    java = os.path.realpath(shutil.which("java") or "/usr/bin/java")
    return conf_variables(str(folder / "conf-0")) | {
        "HADOOP_LOG_DIR": str(folder),
        "HADOOP_PID_DIR": str(folder),
        "JAVA_HOME": os.environ.get("JAVA_HOME") or os.path.dirname(os.path.dirname(java)),
    }


def _shared_properties(folder: Path, classpath: str) -> dict[str, str]:
    quick_jvm = "-Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
    return {
        "fs.defaultFS": f"hdfs://{_HOST}:8020",
        "hadoop.tmp.dir": str(folder / "data"),
        # The default is one folder in /tmp, for which two clusters that start together would race.
        "yarn.node-attribute.fs-store.root-dir": f"file://{folder}/node-attributes",
        "dfs.replication": "1",
        "dfs.namenode.safemode.extension": "0",
        "dfs.datanode.hostname": _HOST,
        "yarn.resourcemanager.hostname": _HOST,
        "yarn.resourcemanager.scheduler.class": _FIFO,
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "100",
        "yarn.nodemanager.hostname": _HOST,
        "yarn.nodemanager.aux-services": "mapreduce_shuffle",
        # This leaves room for tasks beside the application masters of all the steps that may run at once.
        "yarn.nodemanager.resource.memory-mb": "4096",
        "yarn.scheduler.minimum-allocation-mb": "128",
        "yarn.app.mapreduce.am.resource.mb": "256",
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.pmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,LANG,HADOOP_HOME",
        "yarn.log-aggregation-enable": "true",
        "yarn.application.classpath": f"{folder}/conf-0,{classpath}",
        "yarn.app.mapreduce.am.command-opts": quick_jvm,
        "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": "100",
        "mapreduce.framework.name": "yarn",
        "mapreduce.application.classpath": classpath,
        "mapreduce.map.java.opts": quick_jvm,
        "mapreduce.reduce.java.opts": quick_jvm,
        "mapreduce.client.completion.pollinterval": "200",
        "mapreduce.jobhistory.address": f"{_HOST}:10020",
    }


def _node_properties(folder: Path, node: int) -> dict[str, str]:
    return {
        "yarn.nodemanager.local-dirs": str(folder / f"node-{node}" / "local"),
        "yarn.nodemanager.log-dirs": str(folder / f"node-{node}" / "logs"),
        "yarn.nodemanager.localizer.address": f"{_HOST}:{21000 + node}",
        "yarn.nodemanager.webapp.address": f"{_HOST}:{22000 + node}",
        "mapreduce.shuffle.port": str(23000 + node),
    }
