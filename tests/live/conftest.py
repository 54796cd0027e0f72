"""Tests against real Hadoop. `make test-hadoop` installs it and puts it on PATH."""

import os
import subprocess

import pytest

from streamkit.cluster.client import Client
from streamkit.cluster.temporary import NoNamespaces, temporary_cluster

# Compiling less makes the short-lived JVMs of these tests quicker.
os.environ["HADOOP_OPTS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Cluster:
    def __init__(self, client):
        self.client = client

    def start(self, *command):
        environment = os.environ | self.client.environment
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([*self.client.prefix, *map(str, command)], env=environment, **pipes)

    def run(self, *command, code=0):
        process = self.start(*command)
        output, log = process.communicate(timeout=400)
        assert process.returncode == code, log.decode()
        return output, log.decode()


def open_cluster(settings=None, home=None):
    try:
        with temporary_cluster(Client.find(home, None), 1, settings) as client:
            yield Cluster(client)
    except NoNamespaces as refusal:
        pytest.skip(str(refusal))


@pytest.fixture(scope="module")
def cluster():
    yield from open_cluster()
