"""Probes for load balancers. They are async views of the slim handler, so they answer while the console is busy."""

from django.db import connection
from django.http import HttpRequest, JsonResponse

from apps.common import database, shutdown
from apps.common.errors import unavailable


async def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


async def readyz(request: HttpRequest) -> JsonResponse:
    """Redis does not count: turns go on without it."""
    if shutdown.has_begun():
        raise unavailable()
    await database.read(_touch_storage)
    return JsonResponse({"status": "ready"})


def _touch_storage() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
