"""Reads a file in a process of its own, so that a bad one costs a bounded time and memory and fails alone."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from apps.knowledge.readers import formats
from apps.knowledge.readers.failures import Cause, UnreadableError
from apps.knowledge.readers.grids import Grid

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
INHERITED_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "TMPDIR", "LANG", "LC_ALL")
ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[3]),
    # Numerical libraries reserve memory for a thread on every core.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    unpacked_mb: int
    chunks: int


class Reading(NamedTuple):
    chunks: list[str]
    unread_pages: int = 0  # scans and pictures, for want of OCR


class Request(msgspec.Struct):
    wanted: Literal["chunks", "grids"]
    path: str
    extension: str
    limits: Limits
    parent_id: int


class Reply(msgspec.Struct):
    chunks: list[str] = []
    unread_pages: int = 0
    grids: list[Grid] = []
    cause: Cause | None = None
    details: dict[str, str | int] = {}
    exception: str = ""  # the type of an unexpected one; its message may quote the file


def read_chunks(path: Path, name: str, limits: Limits, still_wanted: Callable[[], bool] = lambda: True) -> Reading:
    """There are no chunks only if `still_wanted` turned false."""
    reply = _ask("chunks", path, name, limits, still_wanted)
    return Reading(reply.chunks, reply.unread_pages)


def read_grids(path: Path, name: str, limits: Limits) -> list[Grid]:
    return _ask("grids", path, name, limits, lambda: True).grids


def _ask(
    wanted: Literal["chunks", "grids"], path: Path, name: str, limits: Limits, still_wanted: Callable[[], bool]
) -> Reply:
    formats.check_name(name)
    request = Request(wanted, str(path), formats.extension_of(name), limits, os.getpid())
    reply = _run(request, still_wanted)
    if reply.exception:
        logger.warning("Reading a %s file ended with %s", request.extension, reply.exception)
    if reply.cause:
        raise UnreadableError(reply.cause, **reply.details)
    return reply


def _run(request: Request, still_wanted: Callable[[], bool]) -> Reply:
    command = [sys.executable, "-P", "-m", f"{__package__}.confined", msgspec.json.encode(request).decode()]
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ} | ENVIRONMENT
    deadline = time.monotonic() + request.limits.seconds
    with (
        tempfile.TemporaryFile() as errors,
        # In a session of its own, Ctrl-C at the server's terminal does not make a sound file look damaged.
        subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        ) as process,
    ):
        try:
            while (left := deadline - time.monotonic()) > 0:
                with suppress(subprocess.TimeoutExpired):
                    output, _ = process.communicate(timeout=min(left, POLL_SECONDS))
                    errors.seek(max(errors.seek(0, os.SEEK_END) - 2000, 0))
                    return _reply(output, process.returncode, errors.read(), request.limits)
                if not still_wanted():
                    return Reply()
        finally:
            process.kill()
    return Reply(cause="out_of_time", details={"seconds": ceil(request.limits.seconds)})


def _reply(output: bytes, status: int, last_words: bytes, limits: Limits) -> Reply:
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(output, type=Reply)
    # Native code aborts when it is refused memory, and the kernel kills when the machine has none left.
    if status == -signal.SIGKILL or any(word in last_words.lower() for word in (b"memory", b"bad_alloc")):
        return out_of_memory(limits)
    return Reply(cause="damaged", exception=f"exit status {status}")


def out_of_memory(limits: Limits) -> Reply:
    return Reply(cause="out_of_memory", details={"megabytes": limits.memory_mb})
