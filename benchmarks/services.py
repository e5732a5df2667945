"""Throwaway PostgreSQL and Redis on loopback. Standard library only: scripts/with-services runs on any Python."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 30


class Service:
    """A server that can be started again at the same address. `options` go to `Popen`."""

    def __init__(
        self, name: str, url: str, command: Sequence[Any], is_ready: Callable[[], bool], folder: Path, **options: Any
    ) -> None:
        self.name, self.url, self.is_ready = name, url, is_ready
        self._command, self._folder = command, folder
        self._options = {"start_new_session": True, **options}  # Ctrl-C reaches only us, and we stop them in order
        self._log = folder / f"{name}.log"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)  # on SIGTERM, PostgreSQL would wait for its clients
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def start(self) -> None:
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    def wait_until_ready(self) -> Self:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{self.name} did not start:\n{self.log[-3000:]}")
            time.sleep(0.1)
        return self

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")


def find_program(name: str) -> Path:
    # Debian keeps these servers' programs off a user's PATH.
    debian_folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), Path("/usr/sbin")]
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian_folders)]))
    if not found:
        package = {"initdb": "postgresql", "redis-cli": "redis", "redis-server": "redis"}.get(name, name)
        sys.exit(f"{name} is not on your PATH. Install it: apt install {package}, or brew install {package}.")
    return Path(found).absolute()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def _succeeds(*command: Any) -> Callable[[], bool]:
    return lambda: not subprocess.run(command, capture_output=True).returncode


@contextmanager
def postgresql() -> Iterator[Service]:
    programs = find_program("initdb").resolve().parent
    port, password = str(free_port()), secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="meow-postgresql-") as name:
        folder = Path(name)
        (folder / "password").write_text(password)
        account: dict[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (folder, folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        initdb = [str(programs / "initdb"), "--pgdata=data", "--encoding=UTF8", "--locale=C", "--no-sync"]
        login = ["--username=meow", "--pwfile=password", "--auth=scram-sha-256"]
        if subprocess.run([*initdb, *login], cwd=folder, stdout=subprocess.DEVNULL, **account).returncode:
            sys.exit("initdb failed; its reason is above.")
        url = f"postgresql://meow:{password}@{HOST}:{port}/postgres"
        command = [programs / "postgres", "-D", "data", "-h", HOST, "-p", port, "-k", "", "-N", "300"]
        is_ready = _succeeds(programs / "pg_isready", "-h", HOST, "-p", port)
        with Service("PostgreSQL", url, command, is_ready, folder, **account) as service:
            yield service.wait_until_ready()


@contextmanager
def redis() -> Iterator[Service]:
    port = str(free_port())
    command = [find_program("redis-server"), "--bind", HOST, "--port", port, "--save", ""]
    is_ready = _succeeds(find_program("redis-cli"), "-h", HOST, "-p", port, "ping")
    with (
        tempfile.TemporaryDirectory(prefix="meow-redis-") as name,
        Service("Redis", f"redis://{HOST}:{port}/0", command, is_ready, Path(name)) as service,
    ):
        yield service.wait_until_ready()
