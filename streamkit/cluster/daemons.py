"""The first process of a temporary cluster's namespaces: `daemons.py FOLDER NODES HDFS YARN MAPRED`.

It starts the daemons, and prints READY or what went wrong. It removes everything when its stdin is closed,
which happens even if the parent is killed.
"""

import fcntl
import os
import select
import shutil
import signal
import socket
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

READY = "ready\n"

_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_START_SECONDS = 180


class Daemons:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, *command: str, node: int = 0) -> subprocess.Popen[bytes]:
        options = f"-Xmx512m -XX:-UsePerfData -Djava.io.tmpdir={self._folder} -Dyarn.log.dir={self._folder}"
        conf = f"{self._folder}/conf-{node}"
        variables = {"HADOOP_CONF_DIR": conf, "YARN_CONF_DIR": conf, "HADOOP_OPTS": options}
        with open(self._folder / f"{name}.log", "wb") as log:
            process = subprocess.Popen(
                command, env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._running[name] = process
        return process

    def run(self, name: str, *command: str) -> None:
        if self.start(name, *command).wait():
            raise self._failure(name)
        del self._running[name]

    def await_line(self, name: str, text: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while text not in self._log(name):
            for other, process in self._running.items():
                if process.poll() is not None:
                    raise self._failure(other)
            if select.select([0], [], [], 0.2)[0] or time.monotonic() > deadline:
                raise self._failure(name)

    def _log(self, name: str) -> str:
        return (self._folder / f"{name}.log").read_text(errors="replace")

    def _failure(self, name: str) -> RuntimeError:
        lines = [line[:300] for line in self._log(name).splitlines() if not line.startswith("\t")]
        return RuntimeError("\n".join([f"The log of its {name} ends:", *lines[-15:]]))


def bring_up(folder: Path, nodes: int, hdfs: str, yarn: str, mapred: str) -> None:
    socket.sethostname("localhost")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    daemons = Daemons(folder)
    daemons.start("resourcemanager", yarn, "resourcemanager")
    daemons.run("format", hdfs, "namenode", "-format", "-nonInteractive")
    daemons.start("namenode", hdfs, "namenode")
    daemons.start("datanode", hdfs, "datanode")
    for node in range(nodes):
        daemons.start(f"nodemanager-{node}", yarn, "nodemanager", node=node)
    daemons.await_line("datanode", "Successfully sent block report")
    daemons.start("historyserver", mapred, "historyserver")
    daemons.run("mkdir", hdfs, "dfs", "-mkdir", "-p", "/user/root")
    for node in range(nodes):
        daemons.await_line(f"nodemanager-{node}", "Registered with ResourceManager")


def main() -> None:
    if os.getpid() != 1:
        sys.exit("This runs only as the first process of its own namespace.")
    folder = Path(sys.argv[1])
    try:
        bring_up(folder, int(sys.argv[2]), *sys.argv[3:])
        os.write(1, READY.encode())
        sys.stdin.read()
    except (RuntimeError, OSError) as error:
        os.write(1, str(error).encode())
    finally:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(-1, signal.SIGKILL)  # This reaches only the other processes of this namespace.
            while True:
                os.wait()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
