from datetime import timedelta

import pytest
from django.utils import timezone

from apps.agents.models import ApiKey
from apps.tenants.models import AuditEntry
from tests.support.waiting import eventually


def test_a_key_is_shown_once_and_stored_as_a_digest(tenant):
    key = tenant.new_key()
    assert key.key.startswith("sk-meow-")
    kept = [tenant.get("/v1/keys"), tenant.get(f"/v1/keys/{key.key_id}")]
    kept += [*tenant.rows(ApiKey).values(), *tenant.rows(AuditEntry).values()]
    assert key.key[8:-4] not in str(kept)


def expire(tenant, key):
    tenant.rows(ApiKey).filter(pk=key.key_id).update(expires_at=timezone.now())


ENDINGS = {
    "revoked": lambda tenant, key: tenant.delete(f"/v1/keys/{key.key_id}"),
    "expired": expire,
    "app deleted": lambda tenant, key: tenant.delete(f"/v1/apps/{key.app_id}"),
    "tenant suspended": lambda tenant, key: tenant.update(suspended=True),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_key_stops_working_on_the_next_request(tenant, ending):
    key = tenant.new_app()
    tenant.patch(f"/v1/keys/{key.key_id}", expires_at=(timezone.now() + timedelta(hours=1)).isoformat())
    assert key.ask().reply
    ENDINGS[ending](tenant, key)
    for response in (key.post_turn(), key.request("GET", "/v1/sessions/anon"), key.request("GET", "/v1/apps")):
        assert (response.status_code, response.json()) == (401, {"error": "未授权"})


def test_last_use_is_noted(tenant):
    key = tenant.new_key()
    assert tenant.get(f"/v1/keys/{key.key_id}")["last_used_at"] is None
    key.ask()
    eventually(lambda: tenant.get(f"/v1/keys/{key.key_id}")["last_used_at"])


def test_no_edit_turns_an_apps_key_into_a_tenant_key(tenant):
    key = tenant.new_app()
    path = f"/v1/keys/{key.key_id}"
    for app_id in (None, "", tenant.new_app().app_id):
        tenant.expect(400, "PATCH", path, {"app_id": app_id})
    assert tenant.expect(200, "PUT", path, {"name": "renamed"})["app_id"] == key.app_id
    tenant.expect(400, "POST", "/v1/keys", {"name": "key", "app_id": ""})


def test_a_deleted_apps_conversations_do_not_become_the_tenant_keys(tenant):
    app = tenant.new_app()
    app.ask()
    tenant.delete(f"/v1/apps/{app.app_id}")
    assert tenant.history() == []


@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles"])
def test_an_expiry_at_the_end_of_time_breaks_nothing(tenant, zone):
    tenant.patch("/v1/settings", timezone=zone)
    response = tenant.request("POST", "/v1/keys", {"name": "never", "expires_at": "9999-12-31T23:59:59"})
    assert response.status_code in (201, 400)
    tenant.patch("/v1/settings", timezone="Asia/Shanghai")
    assert tenant.get("/v1/keys")["results"]
