"""Decides which URLs and addresses a tenant may make the server reach."""

import socket
from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpx2
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from yarl import URL

Address = IPv4Address | IPv6Address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Older Pythons call most of the first one global. The second is Azure's host agent.
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))


class RefusedAddressError(OSError):
    """An OSError, so that a host with several addresses is still tried on its others."""


def is_public(address: Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and not any(address in net for net in _NOT_PUBLIC)
    if embedded := address.ipv4_mapped or address.sixtofour:
        return is_public(embedded)
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    return address.is_global and address in _GLOBAL_UNICAST


def may_connect(address: Address) -> bool:
    return is_public(address) or _in_allowed_network(address)


def is_allow_listed(host: str) -> bool:
    """Whether the operator has vouched for this host, by name or by network."""
    address = _literal(host)
    return _in_allowed_network(address) if address else host.rstrip(".") in _allow_list(settings.OUTBOUND_ALLOW)[0]


def is_private_host(host: str) -> bool:
    """As far as can be told without asking DNS."""
    address = _literal(host)
    return not is_public(address) if address else f".{host.rstrip('.')}".endswith(".localhost")


def parse_http_url(text: str) -> URL:
    with suppress(ValueError, IndexError, httpx2.InvalidURL):
        url = URL(text)
        httpx2.URL(text)  # the openai SDK reads it too, and is stricter about addresses
        if (
            url.scheme in ("http", "https")
            and url.host
            and url.raw_host
            and url.port
            and text.isprintable()
            and " " not in text
        ):
            url.raw_host.encode("idna")  # refuses empty and over-long labels, as the resolver would
            if url.user is not None or url.password is not None:
                raise ValidationError(_("The URL must not hold a user name or password."))
            return url
    raise ValidationError(_("Enter a whole URL that starts with https://."))


def validate_tenant_url(text: str) -> None:
    """Refuses what can be refused without asking DNS. Names are judged by their address on connecting."""
    url = parse_http_url(text)
    host = url.raw_host or ""
    if is_allow_listed(host):
        return
    if is_private_host(host):
        raise ValidationError(_("The URL points to a private address. Use one that is reachable from the internet."))
    if url.scheme != "https":
        raise ValidationError(_("The URL must start with https://."))


def _literal(host: str) -> Address | None:
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))  # 2130706433 and 0x7f.1 are addresses too
    return None


def _in_allowed_network(address: Address) -> bool:
    return any(address in network for network in _allow_list(settings.OUTBOUND_ALLOW)[1])


@lru_cache(maxsize=1)
def _allow_list(entries: tuple[str, ...]) -> tuple[set[str], list[IPv4Network | IPv6Network]]:
    hosts, networks = set(), []
    for entry in entries:
        try:
            networks.append(ip_network(entry, strict=False))
        except ValueError:
            hosts.add(entry.lower().rstrip("."))
    return hosts, networks
