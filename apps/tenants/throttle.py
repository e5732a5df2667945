"""Counts attempts at the pages that need no log-in, and at passwords."""

import hashlib
import ipaddress
from contextlib import suppress
from dataclasses import dataclass

from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _


@dataclass(frozen=True, slots=True)
class Throttle:
    """So many attempts within `minutes` of the first. Refused attempts do not lengthen the wait."""

    name: str
    attempts: int
    minutes: int

    def count(self, subject: object) -> None:
        """Call it before the attempt, so that many at once cannot slip past."""
        key = cache_key(self.name, subject)
        cache.add(key, 0, self.minutes * 60)
        with suppress(ValueError):  # the window ended just now
            if cache.incr(key) > self.attempts:
                message = _("Too many attempts. Wait %(minutes)d minutes and try again.")
                raise ValidationError(message % {"minutes": self.minutes}, code="throttled")

    def refund(self, subject: object) -> None:
        with suppress(ValueError):
            cache.decr(cache_key(self.name, subject))


def cache_key(name: str, subject: object) -> str:
    """Hashed, since people type passwords into the field for their name."""
    return f"{name}:{hashlib.sha256(ascii(subject).encode()).hexdigest()}"


def address_of(request: HttpRequest | None) -> str:
    """An IPv6 subscriber has a whole /64, which counts as one address."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", "") if request else "")
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)
