"""How the job queue and its workers are doing."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, Q
from django.utils import timezone

from apps.knowledge.models import Job
from apps.tenants.operations import Heartbeat

_SILENCE = timedelta(seconds=30)  # ten sweeps


def workload() -> dict[str, Any]:
    now = timezone.now()
    is_due = Q(due_at__lte=now)
    queue = Job.objects.across_tenants().aggregate(
        waiting=Count("pk", filter=is_due | Q(token=None)),
        running=Count("pk", filter=~is_due & Q(token__isnull=False)),
        oldest=Min("due_at", filter=is_due),
    )
    heartbeat = Heartbeat.objects.values_list("at", flat=True).first()
    # A worker whose threads are all busy does not sweep, but it renews its jobs' leases.
    is_alive = bool(queue["running"] or (heartbeat and now - heartbeat < _SILENCE))
    return {"queue": queue, "heartbeat": heartbeat, "worker_is_alive": is_alive}
