"""The guarded client, against this test's own listener."""

import gzip
import socket

import aiohttp
import pytest

from apps.common import outbound
from tests.support.mock_server import Reply


@pytest.fixture
def fetch(run_async, configure, mock, monkeypatch):
    """GETs each URL on one loop. Every host name resolves to loopback, as a rebinding name would."""
    configure(OUTBOUND_ALLOW=())
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: resolve("127.0.0.1", *rest, **options))
    monkeypatch.setattr(aiohttp.connector, "DefaultResolver", aiohttp.ThreadedResolver)

    async def get(urls, guarded):
        for url in urls:
            async with await outbound.request("GET", url.format(port=mock.server_port), guarded=guarded) as response:
                result = response.status, await outbound.read_body(response, 1000)
        return result

    return lambda *urls, guarded: run_async(get(urls, guarded))


@pytest.mark.parametrize("origin", ["https://127.0.0.1", "https://shop.test", "http://shop.test", "https://localhost"])
def test_a_tenants_url_never_connects_to_a_private_address(fetch, mock, origin):
    with pytest.raises(outbound.NETWORK_ERRORS):
        fetch(origin + ":{port}/", guarded=True)
    assert fetch("http://shop.test:{port}/", guarded=False)[0] == 404
    assert mock.connections == 1


@pytest.mark.parametrize(("allowed", "host"), [("127.0.0.0/8", "127.0.0.1"), ("models.test", "models.test")])
def test_the_operator_can_allow_one(fetch, mock, configure, allowed, host):
    configure(OUTBOUND_ALLOW=(allowed,))
    mock.script(Reply([b"hello"]))
    assert fetch(f"http://{host}:{{port}}/allowed", guarded=True) == (200, b"hello")


def test_redirects_are_not_followed(fetch, mock):
    mock.script(Reply(status=307, headers={"Location": f"{mock.url}/elsewhere"}))
    assert fetch(mock.url, guarded=False)[0] == 307
    assert len(mock.requests) == 1


def test_cookies_are_not_kept(fetch, mock):
    # By name, since aiohttp never keeps the cookies of a bare address.
    mock.script(Reply(headers={"Set-Cookie": "who=first"}))
    fetch("http://shop.test:{port}/", "http://shop.test:{port}/", guarded=False)
    assert [request.headers["Cookie"] for request in mock.requests] == [None, None]


def test_the_size_limit_counts_unpacked_bytes(fetch, mock):
    mock.script(Reply([gzip.compress(b"0" * 100_000)], headers={"Content-Encoding": "gzip"}))
    with pytest.raises(outbound.ResponseTooLargeError):
        fetch(mock.url, guarded=False)
