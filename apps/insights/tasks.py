from celery import shared_task
from django.db import connection

from apps.insights import erasure, retention
from apps.insights.alerts import delivery, watch


@shared_task(name="insights.erase_tenants")
def erase_tenants() -> None:
    try:
        erasure.erase_due()
    finally:
        connection.close()


@shared_task(name="insights.send_alerts")
def send_alerts() -> None:
    try:
        watch.check()
        delivery.deliver_due()
    finally:
        connection.close()


@shared_task(name="insights.forget_expired")
def forget_expired() -> None:
    try:
        retention.forget_expired()
    finally:
        connection.close()
