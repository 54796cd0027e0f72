"""Runs a command in a private network namespace, which has only a loopback.

    python tests/stores/sandbox.py pytest tests/stores
    python tests/stores/sandbox.py --s3 streamkit run wordcount book.txt -o s3://data/counts

A store's client that misses its endpoint or its keys tries public hosts and the cloud's metadata address. Here it
reaches neither. With --s3, the command runs beside a real S3 server that has an empty bucket, s3://data.
`make seaweedfs` installs that server. This needs Linux, `unshare` and `curl`.
"""

import fcntl
import json
import os
import random
import re
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

WEED = Path(__file__).resolve().parents[2] / "build/seaweedfs/bin/weed"
KEY, SECRET, REGION = "streamkit-test-key", "a-secret-that-nothing-may-show", "us-east-1"

_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_CALLERS_SETTINGS = re.compile(r"(AWS|AZURE|GOOGLE|CLOUDSDK)_.*|.*_PROXY", re.IGNORECASE)


def is_private():
    return [name for _, name in socket.if_nameindex()] == ["lo"]


class Server:
    """SeaweedFS, which accepts only KEY and SECRET. It keeps its objects in `folder` from one start to the next."""

    def __init__(self, folder):
        self._folder = folder
        # The server names sockets in /tmp after its ports, and namespaces share /tmp. So servers must differ in port.
        self.port = random.randrange(10000, 20000, 4)
        self._process = None

    @property
    def variables(self):
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def start(self):
        """Return once the server answers, and has the bucket `data`."""
        user = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
        (self._folder / "users.json").write_text(json.dumps({"identities": [user]}))
        ports = [f"-{name}.port={self.port + n}" for n, name in enumerate(["s3", "master", "volume", "filer"])]
        command = [WEED, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports, "-s3.port.iceberg=0"]
        command += ["-s3", "-s3.config=users.json", "-master.telemetry=false", "-volume.max=64"]
        command += ["-master.volumeSizeLimitMB=1024", "-master.peers=none"]
        with open(self._folder / "log", "ab") as log:
            self._process = subprocess.Popen(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self._wait_for(lambda: self.request("PUT", "data") is not None or self.request("GET", "data") is not None)

    def warm_up(self):
        """In its first 15 s, SeaweedFS takes one write and holds back the others. Return when that is over."""
        for _ in range(2):
            self._wait_for(lambda: self.request("PUT", "data/x", bytes(2**20)) is not None)
        self._wait_for(lambda: self.request("DELETE", "data/x") is not None)

    def _wait_for(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The S3 server did not start:\n" + (self._folder / "log").read_text()[-3000:])
            time.sleep(0.1)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        for port in range(self.port, self.port + 4):
            for number in (port, port + 10000):  # Each service has a second port, for gRPC.
                for leftover in Path("/tmp").glob(f"seaweedfs-*-{number}.sock"):
                    leftover.unlink(missing_ok=True)

    def request(self, method, path, body=None):
        """Send a signed request, and return the answer, or None if it failed."""
        command = ["curl", "-fs", "-m", "30", "-X", method, "--aws-sigv4", f"aws:amz:{REGION}:s3"]
        command += ["-u", f"{KEY}:{SECRET}", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        if body is not None:
            command += ["--data-binary", "@-", "-H", "Content-Type: application/octet-stream"]
        done = subprocess.run([*command, f"http://127.0.0.1:{self.port}/{path}"], input=body, capture_output=True)
        return None if done.returncode else done.stdout


@contextmanager
def running_server():
    if not is_private():
        raise RuntimeError("The S3 server runs only in a private network namespace.")
    if not WEED.exists():
        raise RuntimeError("The S3 server is not installed. Run `make seaweedfs`.")
    with tempfile.TemporaryDirectory(prefix="seaweedfs-") as folder:
        server = Server(Path(folder))
        try:
            server.start()
            server.warm_up()
            yield server
        finally:
            server.stop()


def main(arguments):
    if arguments in ([], ["--s3"]):
        sys.exit(__doc__)
    if arguments[0] != "--inside":
        variables = {name: value for name, value in os.environ.items() if not _CALLERS_SETTINGS.fullmatch(name)}
        unshare = ["unshare", "--user", "--map-root-user", "--net"]
        os.execvpe("unshare", [*unshare, sys.executable, __file__, "--inside", *arguments], variables)
    if not is_private():
        sys.exit("The network namespace has more than a loopback.")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    command = arguments[1:]
    if command[0] != "--s3":
        os.execvp(command[0], command)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # This lets the server be stopped.
    with running_server() as server:
        sys.exit(subprocess.run(command[1:], env=os.environ | server.variables).returncode)


if __name__ == "__main__":
    main(sys.argv[1:])
