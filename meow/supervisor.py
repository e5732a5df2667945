"""Keeps the Celery worker running beside the web server."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Self

logger = logging.getLogger(__name__)

_STOP_SECONDS = 5
_MAX_RESTART_PAUSE = 30


class WorkerSupervisor:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        self._start()
        threading.Thread(target=self._watch, name="worker-supervisor", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self._stopping.set()
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._kill_group()

    def _start(self) -> None:
        # A group of its own: Ctrl-C reaches only us, and whatever the worker started can be stopped with it.
        command = [sys.executable, "-P", "-m", "meow", "worker", "--supervised"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)

    def _watch(self) -> None:
        pause = 0.5
        while True:
            started = time.monotonic()
            status = self._process.wait()
            if self._stopping.is_set():
                return
            self._kill_group()
            pause = 0.5 if time.monotonic() - started > _MAX_RESTART_PAUSE else min(2 * pause, _MAX_RESTART_PAUSE)
            logger.error("The worker ended with status %d, and starts again in %g s", status, pause)
            self._stopping.wait(pause)
            with self._starting:
                if self._stopping.is_set():
                    return
                self._start()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)


def end_with_supervisor() -> None:
    """In the worker: its standard input closes when the supervisor dies, even by SIGKILL."""

    def wait() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=wait, name="supervisor-watch", daemon=True).start()
