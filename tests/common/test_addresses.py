"""The guard's decisions, as pure functions: nothing here opens a socket."""

from ipaddress import ip_address

import pytest
from django.core.exceptions import ValidationError

from apps.common.addresses import is_public, may_connect, validate_tenant_url

PUBLIC = ["8.8.8.8", "223.5.5.5", "2400:3200::1", "::ffff:8.8.8.8", "64:ff9b::808:808"]
NOT_PUBLIC = [
    *("0.0.0.0", "127.0.0.1", "127.255.0.9", "10.0.0.1", "172.16.0.1", "192.168.1.1", "198.18.0.1", "224.0.0.1"),
    *("169.254.169.254", "100.100.100.200", "168.63.129.16", "192.0.0.192", "255.255.255.255"),
    *("::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1"),
    *("::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
]


@pytest.fixture(autouse=True)
def nothing_allowed(configure):
    configure(OUTBOUND_ALLOW=())


def is_accepted(url):
    try:
        validate_tenant_url(url)
    except ValidationError:
        return False
    return True


def test_only_public_addresses_are_public():
    assert [text for text in PUBLIC + NOT_PUBLIC if is_public(ip_address(text))] == PUBLIC


@pytest.mark.parametrize("url", ["https://api.shop.test/v1", "https://例子.test:8443", "https://[2400:3200::1]/"])
def test_public_https_urls_are_accepted(url):
    assert is_accepted(url)


@pytest.mark.parametrize(
    "url",
    [
        *("http://shop.test", "ftp://shop.test", "shop.test", "https://", "", "https://user:pass@shop.test"),
        *("https://127.0.0.1", "https://[::1]", "https://[::ffff:10.0.0.1]", "https://2130706433", "https://0x7f.1"),
        *("https://LOCALHOST.", "https://a.localhost", "https://１２７.０.０.１"),
        *("https://shop.test:99999", "https://[", "https://a..test", "https://a b.test", "https://shop.test/\r\nX: 1"),
    ],
)
def test_other_urls_are_refused(url):
    assert not is_accepted(url)


def test_the_allow_list_opens_only_what_it_names(configure):
    configure(OUTBOUND_ALLOW=("10.1.0.0/16", "Models.Test"))
    urls = ["http://10.1.2.3:8000", "http://models.test", "http://10.2.0.1", "http://x.models.test", "ftp://10.1.2.3"]
    assert [is_accepted(url) for url in urls] == [True, True, False, False, False]
    assert may_connect(ip_address("10.1.2.3"))
    assert not may_connect(ip_address("10.2.0.1"))
