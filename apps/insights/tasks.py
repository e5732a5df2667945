from celery import shared_task
from django.db import connection

from apps.insights import erasure


@shared_task(name="insights.erase_tenants")
def erase_tenants() -> None:
    try:
        erasure.erase_due()
    finally:
        connection.close()
