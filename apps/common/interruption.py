"""Cuts a task's wait short, in a way that lets it finish properly where a plain cancellation would abandon it."""

import asyncio
from enum import StrEnum


class Interruption(StrEnum):
    """Give one as the message of `Task.cancel`."""

    SILENCE = "silence"
    SHUTDOWN = "shutdown"


def interruption_in(cancellation: BaseException) -> Interruption | None:
    """If the cancellation is an interruption, takes it back so that the task can go on."""
    cause = cancellation.args[0] if cancellation.args else None
    if not isinstance(cause, Interruption):
        return None
    if task := asyncio.current_task():
        task.uncancel()
    return cause
