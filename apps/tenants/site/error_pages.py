"""The handlers of unknown URLs and crashes: a page for a person on one of the two sites, JSON for everyone else."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from apps.common import errors
from apps.tenants.site.middleware import SITES


def not_found(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    return _page(request, 404, _("There is nothing here. It may have been deleted.")) or errors.not_found()


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), errors.OUTAGES):  # Django calls this while it handles the exception
        refusal = errors.unavailable()
        response = _page(request, refusal.status, refusal.message) or refusal.response()
        response["Retry-After"] = str(refusal.retry_after)
        return response
    return _page(request, 500, _("Something went wrong on our side. Please try again.")) or errors.server_error(request)


def _page(request: HttpRequest, status: int, message: str) -> HttpResponse | None:
    home = next((site for site in SITES if request.path.startswith(site)), None)
    if home is None or "text/html" not in request.headers.get("Accept", ""):
        return None
    return HttpResponse(render_to_string("error.html", {"message": message, "home": home}), status=status)
