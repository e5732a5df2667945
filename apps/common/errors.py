"""Refusals and their one wire shape, `{"error": message}`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from redis import RedisError

from apps.common.sse import json_line

# Faults of the database or cache. They pass, so callers are told to try again.
OUTAGES = (InterfaceError, OperationalError, RedisError)


def is_lost_connection(error: BaseException) -> bool:
    """Tells PostgreSQL going away from its refusal of one statement, which Django raises as the same class."""
    cause = error.__cause__
    return isinstance(error, OUTAGES) and (getattr(cause, "sqlstate", "other") or "08").startswith(("08", "57P"))


class RefusalError(Exception):
    def __init__(
        self, status: int, message: str, *, retry_after: float | None = None, fields: dict[str, list[str]] | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.retry_after = retry_after
        self.fields = fields

    def response(self) -> HttpResponse:
        body = {"error": self.message, "fields": self.fields} if self.fields else {"error": self.message}
        response = HttpResponse(json_line(body), status=self.status, content_type="application/json")
        if self.retry_after is not None:
            response["Retry-After"] = max(1, math.ceil(self.retry_after))
        if self.status == 401:
            response["WWW-Authenticate"] = "Bearer"
        return response


@contextmanager
def about(field: str) -> Iterator[None]:
    """Pins the block's validation errors on one field."""
    try:
        yield
    except ValidationError as refusal:
        raise ValidationError({field: refusal.messages}) from None


def unavailable() -> RefusalError:
    return RefusalError(503, _("The service is busy. Please try again shortly."), retry_after=2)


def wrong_method(allowed: str) -> HttpResponse:
    response = RefusalError(405, _("Use POST.")).response()
    response["Allow"] = allowed
    return response


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return RefusalError(400, _("The request is malformed, or its Host is not allowed.")).response()


def not_found(request: HttpRequest | None = None, exception: Exception | None = None) -> HttpResponse:
    return RefusalError(404, _("Not found.")).response()


def server_error(request: HttpRequest) -> HttpResponse:
    return RefusalError(500, _("Something went wrong on our side. Please try again.")).response()
