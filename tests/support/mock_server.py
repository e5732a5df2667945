"""An HTTP server on loopback that plays queued replies and records what it was asked."""

import json
import select
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from email.message import Message
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.waiting import PATIENCE

DROP = object()  # a step that closes the connection in mid-reply
STALL = PATIENCE  # a step that sends nothing until the caller gives up


@dataclass
class Reply:
    """A step is bytes to send, seconds to pause, an Event or Barrier to wait for, or DROP."""

    steps: Sequence = ()
    status: int | None = 200  # None sends no status line or headers
    headers: dict = field(default_factory=dict)


def json_reply(body, status=200, headers=None, after=0):
    return Reply([after, json.dumps(body).encode()], status, {"Content-Type": "application/json", **(headers or {})})


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes
    arrived: float = field(default_factory=time.monotonic)
    hung_up: threading.Event = field(default_factory=threading.Event)

    @cached_property
    def json(self):
        return json.loads(self.body)


class MockServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, default=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.connections = 0
        self.requests = []
        self._default = default or Reply(status=404)
        self._replies = deque()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        """Queues one reply for each coming request. After them, the default reply is given."""
        self._replies.extend(replies)

    def reset(self):
        self.connections = 0
        self.requests.clear()
        self._replies.clear()
        return self

    def answer(self, request):
        self.requests.append(request)
        try:
            return self._replies.popleft()
        except IndexError:
            return self._default

    def verify_request(self, request, client_address):
        self.connections += 1
        return True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        try:
            self._play(self.server.answer(request))
        except ConnectionError:
            request.hung_up.set()
            self.close_connection = True

    do_POST = do_PUT = do_DELETE = do_CONNECT = do_GET

    def _play(self, reply):
        if reply.status:
            self.send_response(reply.status)
            for name, value in {**reply.headers, "Transfer-Encoding": "chunked"}.items():
                self.send_header(name, value)
            self.end_headers()
        for step in reply.steps:
            if step is DROP:
                self.close_connection = True
                return
            if isinstance(step, bytes):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(step), step))
            elif isinstance(step, threading.Barrier):
                step.wait(PATIENCE)
            elif isinstance(step, threading.Event):
                while not step.is_set():
                    self._pause(0.01)
            else:
                self._pause(step)
        self.wfile.write(b"0\r\n\r\n")

    def _pause(self, seconds):
        # A caller that is waiting for its reply sends nothing, so anything to read means that it has gone.
        if select.select([self.connection], [], [], seconds)[0]:
            raise ConnectionResetError

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *arguments):
        pass
