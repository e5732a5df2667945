"""Checks passwords for both sites, by user name or e-mail address, and throttles wrong ones."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from apps.tenants.models import User
from apps.tenants.throttle import Throttle, address_of, cache_key

_BY_ACCOUNT_AND_ADDRESS = Throttle("login-pair", attempts=5, minutes=5)
_BY_ADDRESS = Throttle("login-address", attempts=50, minutes=5)
_BY_ACCOUNT = Throttle("login-account", attempts=15, minutes=5)
_FAMILIAR_SECONDS = 30 * 24 * 3600


class ThrottledBackend(ModelBackend):
    """Past a limit it raises ValidationError, which any log-in form shows.

    One address is stopped before it can use up an account's attempts. Many addresses can, but that does not stop
    the account at an address where it has logged in before.
    """

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **others: Any
    ) -> Any:
        if username is None or password is None:
            return None
        named = User.objects.filter(username=username).first() or User.with_email(username)
        name = named.username if named else username
        account, address = name.lower(), address_of(request)
        familiar = cache_key("login-familiar", (name, address))
        counts: list[tuple[Throttle, object]] = [(_BY_ACCOUNT_AND_ADDRESS, (account, address))]
        if not cache.get(familiar):
            counts.append((_BY_ACCOUNT, account))
        # First, or a stopped address could make a counter for each name it invents, and crowd others out of the cache.
        _BY_ADDRESS.count(address)
        try:
            for throttle, subject in counts:
                throttle.count(subject)
        except ValidationError:
            _BY_ADDRESS.refund(address)  # one person's retries must not stop a whole office
            raise
        if user := super().authenticate(request, name, password):
            for throttle, subject in [*counts, (_BY_ADDRESS, address)]:
                throttle.refund(subject)
            cache.set(familiar, True, _FAMILIAR_SECONDS)
        return user
