"""A TCP proxy in front of the S3 server, which records requests and can spoil them."""

import re
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote

_REQUEST_LINE = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /([^? ]*)\??(\S*) HTTP/1\.1\r\n")
_RANGE = re.compile(rb"\r\nrange: *bytes=(\d+)-(\d+)", re.IGNORECASE)
_REFUSAL = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@dataclass
class Request:
    method: str
    path: str  # the bucket and the key
    query: dict
    range: range | None
    allowance: float = float("inf")  # The connection is cut when the answer has had this many bytes.
    is_refused: bool = False  # The proxy answers as S3 does when a key may not do this.


class Proxy(socketserver.ThreadingTCPServer):
    """A test may set `before`. It is called with each request, which waits for it, and may spoil it."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.server_port = server_port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.requests = []
        self.before = lambda request: None

    def ranges_of(self, key):
        return [request.range for request in self.requests if request.method == "GET" and request.path.endswith(key)]


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.server_port)) as self._store:
            for side in (self.request, self._store):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_answers, daemon=True).start()
            try:
                self._pass_requests()
            finally:
                self._store.shutdown(socket.SHUT_RDWR)

    def _pass_requests(self):
        # A client waits for one answer before it asks again, so each request begins a new read.
        while data := self.request.recv(2**18):
            if line := _REQUEST_LINE.match(data):
                method, path, query = (part.decode() for part in line.groups())
                asked = _RANGE.search(data)
                span = range(int(asked[1]), int(asked[2]) + 1) if asked else None
                self._current = Request(method, unquote(path), parse_qs(query), span)
                self.server.requests.append(self._current)
                self.server.before(self._current)
                if self._current.is_refused:
                    self.request.sendall(_REFUSAL)
                if self._current.is_refused or self._current.allowance == 0:
                    return
            self._store.sendall(data)

    def _pass_answers(self):
        with suppress(OSError):
            while data := self._store.recv(2**18):
                request = self._current
                self.request.sendall(data[: min(len(data), request.allowance)])
                request.allowance -= len(data)
                if request.allowance < 0:
                    break
        with suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)
