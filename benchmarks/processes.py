"""Starts a server on loopback, measures its whole process tree, and stops it."""

import asyncio
import http.client
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.report import BenchmarkError
from benchmarks.services import HOST, START_SECONDS

STOP_SECONDS = 20


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process

    def tree(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        # User and system time, of each process and of its children that have ended.
        return self._total(lambda process: sum(process.cpu_times()[:4]))

    def resident_bytes(self) -> int:
        return int(self._total(lambda process: process.memory_info().rss))

    def threads(self) -> int:
        return int(self._total(psutil.Process.num_threads))

    def sockets(self) -> int:
        return int(self._total(lambda process: len(process.net_connections("all"))))

    async def settle(self) -> None:
        """Waits, for at most 30 s, until start-up work and work left over from requests is done."""
        for _ in range(100):
            before = self.cpu_seconds()
            await asyncio.sleep(0.3)
            if self.cpu_seconds() - before < 0.025:
                return

    def _total(self, read: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in self.tree():
            with suppress(psutil.NoSuchProcess):
                total += read(process)
        return total


def allow_open_files(count: int) -> None:
    """Raises the limit for this process and for the servers that it starts afterwards."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < count:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))
        except (OSError, ValueError):
            raise BenchmarkError(f"This run needs {count} open files. Raise the hard limit (ulimit -Hn).") from None


def bare_environment(**settings: str) -> dict[str, str]:
    """Leaves out the caller's keys, databases and proxies, which a server would otherwise pick up."""
    kept = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH")
    return {name: os.environ[name] for name in kept if name in os.environ} | settings


@contextmanager
def running(
    command: Sequence[str | Path], *, port: int, ready_path: str, folder: Path, environment: Mapping[str, str]
) -> Iterator[Server]:
    """Runs a server for the length of the block, which starts once `ready_path` answers 200."""
    with tempfile.NamedTemporaryFile("ab", suffix=".log") as log:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        server = Server(f"http://{HOST}:{port}", psutil.Process(child.pid))
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(port, ready_path):
                if child.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError(f"{command[0]} did not become ready.")
                time.sleep(0.2)
            yield server
        except BenchmarkError as problem:
            if tail := Path(log.name).read_text(errors="replace")[-1500:]:
                problem.add_note(f"\nThe log of {command[0]} ends:\n{tail}")
            raise
        finally:
            _stop(server)
            child.wait()


def is_ready(port: int, path: str) -> bool:
    with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection, suppress(OSError):
        connection.request("GET", path)
        return connection.getresponse().status == 200
    return False


def _stop(server: Server) -> None:
    with suppress(psutil.NoSuchProcess):
        tree = server.tree()
        server.process.terminate()
        _, survivors = psutil.wait_procs(tree, timeout=STOP_SECONDS)
        for process in survivors:
            with suppress(psutil.NoSuchProcess):
                process.kill()
