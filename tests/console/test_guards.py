import pytest
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.test import RequestFactory

from apps.tenants.authentication import ThrottledBackend
from apps.tenants.throttle import cache_key


@pytest.mark.parametrize("rows", ["documents", "faqs"])
def test_a_malformed_id_among_chosen_rows_is_refused(tenant, browse, rows):
    browser, path = browse(tenant), f"/console/{rows}/"
    browser.get("/console/account/")
    chosen = {"action": "delete_chosen", "index": 0, "_selected_action": "oops"}
    reply = browser.post(path, data={**chosen, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    assert reply.status_code == 400
    assert "is not a valid UUID" in reply.text


def test_a_stopped_address_cannot_fill_the_cache_with_counters(tenant):
    address = "192.0.2.201"
    cache.set(cache_key("login-address", address), 50, 60)
    with pytest.raises(ValidationError, match="5"):
        ThrottledBackend().authenticate(RequestFactory().post("/", REMOTE_ADDR=address), "invented", "wrong")
    assert cache.get(cache_key("login-pair", ("invented", address))) is None
