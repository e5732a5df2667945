"""A TCP relay on loopback, to cut a server off from PostgreSQL or Redis."""

import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    """`url` is the given one, by way of the relay."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._target = (parts.hostname, parts.port or (6379 if parts.scheme == "redis" else 5432))
        self._sockets = []
        self._flowing = threading.Event()
        self._flowing.set()
        self._port = 0
        self._listen()
        login, at, _ = parts.netloc.rpartition("@")
        self.url = parts._replace(netloc=f"{login}{at}127.0.0.1:{self._port}").geturl()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._close_all()

    @contextmanager
    def refused(self):
        """Like a stopped server: connections are dropped, and new ones refused."""
        self._close_all()
        try:
            yield
        finally:
            self._listen()

    @contextmanager
    def hung(self):
        """Like a frozen server: connections open, and nothing comes back."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _listen(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self._sockets.append(listener)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                ends = [listener.accept()[0], socket.create_connection(self._target)]
                self._sockets += ends
                for pair in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        _close(sink)

    def _close_all(self):
        while self._sockets:
            _close(self._sockets.pop(0))


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)  # wakes the thread that is reading it
    end.close()
