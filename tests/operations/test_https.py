import httpx2
import pytest

from tests.support.deployment import Deployment
from tests.support.waiting import PATIENCE

PUBLIC = {"MEOW_PUBLIC_URL": "https://meow.test", "MEOW_TRUSTED_PROXIES": "127.0.0.2/31"}
FORWARDED = {"Host": "meow.test", "X-Forwarded-Proto": "https", "X-Forwarded-For": "198.51.100.1, 203.0.113.9"}


@pytest.mark.parametrize("server_name", ["uvicorn", "daphne"])
def test_only_a_named_proxy_is_believed(server_name):
    def get(source, path, headers):
        with httpx2.Client(transport=httpx2.HTTPTransport(local_address=source), timeout=PATIENCE) as client:
            return client.get(server.url + path, headers=headers)

    with Deployment(**PUBLIC) as server:
        server.start("--server", server_name)  # which waits for /readyz over plain HTTP
        page = get("127.0.0.2", "/console/login/", FORWARDED)
        assert (page.status_code, "Secure" in page.headers["Set-Cookie"]) == (200, True)
        assert page.headers["Strict-Transport-Security"].startswith("max-age=2592000;")
        assert get("127.0.0.2", "/console/login/", FORWARDED | {"Host": "other.test"}).status_code == 400
        plain = get("127.0.0.2", "/console/", FORWARDED | {"X-Forwarded-Proto": "http"})
        assert plain.headers["Location"] == "https://meow.test/console/"
        unnamed = get("127.0.0.1", "/console/", FORWARDED)
        assert unnamed.status_code == 400
        assert "MEOW_TRUSTED_PROXIES" in unnamed.text and "127.0.0.1" in unnamed.text
        assert "203.0.113.9" in get("127.0.0.2", "/console/", {"X-Forwarded-For": FORWARDED["X-Forwarded-For"]}).text
        assert get("127.0.0.1", "/metrics", {}).status_code == 404


def test_cookies_set_over_https_are_secure_without_a_public_url():
    with Deployment(MEOW_TRUSTED_PROXIES="127.0.0.1") as server:
        url = server.start().url + "/console/login/"
        assert "Secure" in httpx2.get(url, headers=FORWARDED, timeout=PATIENCE).headers["Set-Cookie"]
        assert "Secure" not in httpx2.get(url, timeout=PATIENCE).headers["Set-Cookie"]


def test_djangos_deployment_check_is_clean():
    with Deployment(**PUBLIC) as deployment:
        result = deployment.run("check", "--deploy")
        assert "no issues (0 silenced)" in result.stdout, result.stderr
        assert "MEOW_TRUSTED_PROXIES must" in deployment.run("check", MEOW_TRUSTED_PROXIES="nginx").stderr
