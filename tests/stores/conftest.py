"""Tests against a real S3 server. `make test-stores` installs it, and runs them in a private network namespace."""

import itertools
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest
from pyarrow import fs

from tests.stores import sandbox
from tests.stores.proxy import Proxy

_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def _refuse_a_network():
    if not sandbox.is_private():
        pytest.fail("These tests run only where there is no network. Use `make test-stores`.", pytrace=False)


@pytest.fixture(scope="session")
def server(_refuse_a_network):
    with sandbox.running_server() as server:
        yield server


class Folder:
    """One test's prefix in the bucket, which it reads and writes without streamkit."""

    def __init__(self, server):
        self._server = server
        self.prefix = f"test-{next(_numbers)}"
        self.url = f"s3://data/{self.prefix}"
        keys = {"access_key": sandbox.KEY, "secret_key": sandbox.SECRET, "region": sandbox.REGION}
        self._client = fs.S3FileSystem(
            endpoint_override=server.variables["AWS_ENDPOINT_URL"], allow_delayed_open=True, **keys
        )

    def __str__(self):
        return self.url

    def write(self, files):
        def put(name):
            with self._client.open_output_stream(f"data/{self.prefix}/{name}", compression=None) as stream:
                stream.write(os.fsencode(files[name]))

        with ThreadPoolExecutor(4) as threads:
            list(threads.map(put, files))

    def read(self, folder):
        """Return the content of every object under the folder, hidden ones included, by name."""
        base = f"data/{self.prefix}/{folder}".rstrip("/")
        found = self._client.get_file_info(fs.FileSelector(base, allow_not_found=True, recursive=True))
        return {entry.path[len(base) + 1 :]: self._content(entry.path) for entry in found if entry.is_file}

    def _content(self, path):
        with self._client.open_input_stream(path, compression=None) as stream:
            return stream.read()

    def open_uploads(self):
        answer = ElementTree.fromstring(self._server.request("GET", "data?uploads="))
        keys = [key.text for key in answer.iterfind(".//{*}Upload/{*}Key")]
        return [key for key in keys if key.lstrip("/").startswith(f"{self.prefix}/")]


@pytest.fixture
def s3(server, monkeypatch):
    for name, value in server.variables.items():
        monkeypatch.setenv(name, value)
    return Folder(server)


@pytest.fixture
def proxy(server, s3, monkeypatch):
    """Send streamkit's requests, but not those of `s3`, through a proxy."""
    with Proxy(server.port) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy
        proxy.shutdown()


@pytest.fixture(autouse=True)
def _home_apart(tmp_path_factory, monkeypatch):
    """Keep the clients from the caller's own keys, and `streamkit env` from the caller's files."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("STREAMKIT_HDFS", str(tmp_path_factory.mktemp("hdfs")))
