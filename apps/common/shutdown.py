"""A web process's orderly end: streams may finish until a deadline, the rest are wound up, and writes are flushed."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from django.conf import settings

from apps.common import database, outbound
from apps.common.streaming import open_streams

WIND_UP_SECONDS = 4  # what a server must allow beyond the deadline

_STEP_SECONDS = 0.05
_ROUND_SECONDS = 1.5

_ending: asyncio.Task[None] | None = None


def has_begun() -> bool:
    return _ending is not None


def begin() -> None:
    global _ending
    _ending = _ending or asyncio.ensure_future(_end_streams())


async def finish() -> None:
    if _ending:
        _ending.cancel()
    await asyncio.sleep(_STEP_SECONDS)  # streams that the server has just cancelled hand in their writes
    await database.flush()
    await outbound.close_sessions()


@asynccontextmanager
async def on_signals() -> AsyncIterator[None]:
    """Joins the server's own signal handlers, since ASGI tells of a shutdown only once the streams are gone."""
    loop = asyncio.get_running_loop()

    def handle(servers_handler: Any, *args: Any) -> None:
        loop.call_soon_threadsafe(begin)
        servers_handler(*args)

    for number in (signal.SIGTERM, signal.SIGINT):
        if callable(handler := signal.getsignal(number)):
            signal.signal(number, partial(handle, handler))
    yield
    await finish()


async def _end_streams() -> None:
    await asyncio.sleep(settings.SHUTDOWN_TIMEOUT)
    now = asyncio.get_running_loop().time
    for _ in range(2):  # the second round is for turns that are still waiting to be stored
        interrupted, round_end = set[object](), now() + _ROUND_SECONDS
        while now() < round_end:
            interrupted |= {stream for stream in open_streams - interrupted if stream.interrupt()}
            await asyncio.sleep(_STEP_SECONDS)
    for stream in open_streams:  # their clients have stopped reading
        stream.stop()
