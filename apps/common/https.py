from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _

from apps.common.errors import RefusalError

Respond = Callable[[HttpRequest], HttpResponseBase]


def refuse_unknown_scheme(get_response: Respond) -> Respond:
    """Lets Django redirect only what a proxy calls plain HTTP. The rest may be HTTPS already, and would loop."""
    if not settings.SECURE_SSL_REDIRECT:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.is_secure() or request.headers.get("X-Forwarded-Proto") == "http":
            return get_response(request)
        message = _(
            "Open Meow at %(url)s. If you did, the operator must name the proxy in MEOW_TRUSTED_PROXIES and have it "
            "send X-Forwarded-Proto. This request came from %(address)s."
        )
        details = {"url": settings.PUBLIC_URL, "address": request.META.get("REMOTE_ADDR")}
        return RefusalError(400, message % details).response()

    return middleware


def secure_cookies(get_response: Respond) -> Respond:
    """A cookie set over HTTPS never travels without it, even where no MEOW_PUBLIC_URL says to expect HTTPS."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.is_secure():
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return middleware
