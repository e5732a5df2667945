"""`/metrics`: this node's counters and processes, and the queue that all nodes share."""

import asyncio
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import Metric, ProcessCollector, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from apps.agents.keys import unauthorised
from apps.common import database, metrics
from apps.common.errors import OUTAGES, not_found
from apps.insights.workload import workload

_DATABASE_SECONDS = 3


async def scrape(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return not_found()
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        raise unauthorised()
    try:
        async with asyncio.timeout(_DATABASE_SECONDS):
            work = await database.read(workload)
    except (*OUTAGES, TimeoutError):
        work = None  # the other figures matter most just then
    body = await asyncio.to_thread(generate_latest, _Node(work))
    return HttpResponse(body, content_type="text/plain; version=0.0.4; charset=utf-8")


class _Node(Collector):
    def __init__(self, work: dict[str, Any] | None) -> None:
        self._work = work

    def collect(self) -> Iterator[Metric]:
        if folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            yield from _processes(list(_living_processes(folder)))
            yield from multiprocess.MultiProcessCollector(None, folder).collect()
        else:
            yield from _processes([os.getpid()])
            yield from metrics.registry.collect()
        yield GaugeMetricFamily("meow_database_up", "Whether the database answered.", self._work is not None)
        if self._work:
            yield from _queue(self._work)


def _queue(work: dict[str, Any]) -> Iterator[Metric]:
    now, queue = timezone.now(), work["queue"]
    jobs = GaugeMetricFamily("meow_jobs", "Jobs in the queue.", labels=["state"])
    for state in ("waiting", "running"):
        jobs.add_metric([state], queue[state])
    yield jobs
    overdue = (now - (queue["oldest"] or now)).total_seconds()
    yield GaugeMetricFamily("meow_oldest_job_age_seconds", "The longest that a due job has waited.", overdue)
    silence = (now - work["heartbeat"]).total_seconds() if work["heartbeat"] else math.inf
    yield GaugeMetricFamily("meow_worker_heartbeat_age_seconds", "Since any worker last swept.", silence)


def _living_processes(folder: str) -> Iterator[int]:
    """Forgets the open streams of those that have died. Their counters stay."""
    for file in Path(folder).glob("gauge_livesum_*.db"):
        pid = int(file.stem.rpartition("_")[2])
        try:
            os.kill(pid, 0)
        except OSError:
            file.unlink(missing_ok=True)
        else:
            yield pid


def _processes(pids: list[int]) -> Iterator[Metric]:
    families: dict[str, Metric] = {}
    for pid in pids:
        for family in ProcessCollector(pid=pid.__int__, registry=None).collect():
            samples = [sample._replace(labels={"pid": str(pid)}) for sample in family.samples]
            family.samples = []
            families.setdefault(family.name, family).samples.extend(samples)
    yield from families.values()
