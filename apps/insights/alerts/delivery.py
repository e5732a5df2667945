"""Delivers raised alerts. Each attempt is claimed in the database before it is made."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from apps.insights.alerts.sending import send
from apps.insights.alerts.wording import notice_of
from apps.insights.models import AlertDelivery, AlertDestination

logger = logging.getLogger(__name__)

RETRY_MINUTES = (2, 10, 30, 120)
_AT_ONCE = 20  # so that one tenant's slow robot holds up nobody else's
_RUN_SECONDS = 30


def deliver_due() -> None:
    stop_at = time.monotonic() + _RUN_SECONDS
    deliveries = AlertDelivery.objects.across_tenants()
    due = deliveries.filter(due_at__lte=timezone.now()).select_related("alert__tenant", "destination")
    with ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="alert") as senders:
        while time.monotonic() < stop_at and (batch := list(due.order_by("due_at")[:_AT_ONCE])):
            sent = [(one, senders.submit(send, one.destination, notice_of(one.alert))) for one in batch if _claim(one)]
            for delivery, outcome in sent:
                connection.close()  # a slow robot must not hold one of the pool's connections
                if failure := outcome.result():
                    logger.warning("An alert did not reach destination %s: %s", delivery.destination_id, failure)
                else:
                    deliveries.filter(pk=delivery.pk).update(due_at=None)
                note_result(delivery.destination, failure)


def note_result(destination: AlertDestination, failure: str) -> None:
    row = AlertDestination.objects.for_tenant(destination.tenant_id).filter(pk=destination.pk)
    row.update(last_tried_at=timezone.now(), last_failure=failure)


def _claim(delivery: AlertDelivery) -> bool:
    """It books the retry too, so an attempt whose worker dies counts as a failed one."""
    made = delivery.attempts
    retry_at = timezone.now() + timedelta(minutes=RETRY_MINUTES[made]) if made < len(RETRY_MINUTES) else None
    unclaimed = AlertDelivery.objects.across_tenants().filter(pk=delivery.pk, attempts=made, due_at__isnull=False)
    return bool(unclaimed.update(attempts=made + 1, due_at=retry_at))
