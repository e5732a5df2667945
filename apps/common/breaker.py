"""Remembers which outside services keep failing, so that callers can leave them alone for a while."""

import time
from collections.abc import Hashable


class Breaker:
    """Opens after `threshold` failures in a row. After the pause, one more failure opens it again.

    The state belongs to one process: each node finds out for itself what it can reach.
    """

    def __init__(self, threshold: int, pause_seconds: float) -> None:
        self._threshold = threshold
        self._pause_seconds = pause_seconds
        self._failures: dict[Hashable, tuple[int, float]] = {}

    def is_open(self, service: Hashable) -> bool:
        count, last = self._failures.get(service, (0, 0.0))
        return count >= self._threshold and time.monotonic() - last < self._pause_seconds

    def failed(self, service: Hashable) -> None:
        count, _ = self._failures.get(service, (0, 0.0))
        self._failures[service] = (count + 1, time.monotonic())

    def succeeded(self, service: Hashable) -> None:
        self._failures.pop(service, None)
