"""Personas, Apps, keys and settings through the management API."""

import json
import uuid

import pytest

RESOURCES = {
    "personas": {"name": "猫", "prompt": "<b>Be brief.</b>"},
    "apps": {
        "name": "猫",
        "system_prompt": "Be brief.",
        "model": "big-model",
        "thinking": False,
        "temperature": 0,
        "kb_enabled": False,
        "tools_enabled": [],
    },
    "keys": {"name": "猫", "app_id": None, "rate_limit": 5},
}


@pytest.mark.parametrize("resource", RESOURCES)
def test_create_read_change_delete_and_their_audit_entries(tenant, resource):
    fields = RESOURCES[resource]
    row = tenant.create(f"/v1/{resource}", **fields)
    row.pop("key", None)
    path = f"/v1/{resource}/{row['id']}"
    assert row.items() >= fields.items()
    assert tenant.get(path) == tenant.get(f"/v1/{resource}")["results"][0] == row
    renaming = tenant.request("PATCH", path, {"name": "new", "id": str(uuid.uuid4()), "tenant": str(uuid.uuid4())})
    assert renaming.json() == row | {"name": "new"}
    tenant.delete(path)
    assert tenant.expect(404, "GET", path)["error"]
    assert row["id"] not in str(tenant.get(f"/v1/{resource}"))

    entries = [entry for entry in tenant.get("/v1/audit")["results"] if entry["target_id"] == row["id"]]
    verbs = [entry["action"].partition(".")[2] for entry in entries]
    assert verbs == ["revoke" if resource == "keys" else "delete", "update", "create"]
    assert (entries[1]["changed"], entries[1]["request_id"]) == (["name"], renaming.headers["X-Request-ID"])
    assert tenant.key[-4:] in entries[1]["actor"]


def test_settings(tenant):
    defaults = {"model": None, "thinking": None, "temperature": None, "default_persona_id": None}
    assert tenant.get("/v1/settings").items() >= (defaults | {"timezone": "Asia/Shanghai"}).items()
    tenant.patch("/v1/settings", model="big-model", thinking=True)
    changed = tenant.patch("/v1/settings", thinking=None, timezone="UTC")
    assert changed.items() >= (defaults | {"model": "big-model", "timezone": "UTC"}).items()
    assert tenant.get("/v1/settings") == changed


def test_a_refused_change_changes_nothing(tenant):
    before = tenant.get("/v1/settings"), tenant.get("/v1/audit")
    tenant.expect(400, "PATCH", "/v1/settings", {"timezone": "UTC", "model": "unknown"})
    assert (tenant.get("/v1/settings"), tenant.get("/v1/audit")) == before


def test_pages_hold_each_row_once(tenant):
    made = [tenant.create("/v1/personas", name="same", prompt="same")["id"] for _ in range(5)]
    pages, link = [], "/v1/personas?limit=2"
    while link:
        page = tenant.get(link)
        assert page.keys() == {"results", "next"}
        pages.append([row["id"] for row in page["results"]])
        link = page["next"]
        tenant.create("/v1/personas", name="meanwhile", prompt="meanwhile")
    assert pages == [made[:2:-1], made[2:0:-1], made[:1]]


@pytest.mark.parametrize(
    ("request_line", "field", "values"),
    [
        ("POST /v1/personas", "name", [None, "", " ", "n" * 101, "a\0"]),
        ("POST /v1/personas", "prompt", [None, "", "p" * 32_001]),
        ("POST /v1/apps", "temperature", [-0.1, 2.1, "hot", "nan"]),
        ("POST /v1/apps", "thinking", ["maybe"]),
        ("POST /v1/apps", "tools_enabled", ["calculator", ["no_such_tool"], [None]]),
        ("POST /v1/apps", "persona_id", ["nonsense", str(uuid.uuid4())]),
        ("POST /v1/keys", "rate_limit", [-1, 2**40]),
        ("POST /v1/keys", "expires_at", ["soon", "2020-01-01T00:00:00Z"]),
        ("PATCH /v1/settings", "timezone", ["Mars/Base", "../x", "", None]),
    ],
)
def test_a_wrong_value_is_a_400_that_names_its_field(tenant, request_line, field, values):
    for value in values:
        refusal = tenant.expect(400, *request_line.split(), {"name": "n", "prompt": "p", field: value})
        assert field in refusal["error"]
        assert all(name.startswith(field) for name in refusal["fields"])


ODD_VALUES = [None, True, -1, 10**400, "", "\0", "x" * 5000, "9999-12-31T23:59:59-12:00", [[]], {"a": 1}]
WRITES = {
    "POST /v1/personas": RESOURCES["personas"],
    "POST /v1/apps": RESOURCES["apps"] | {"persona_id": None},
    "POST /v1/keys": RESOURCES["keys"] | {"expires_at": None},
    "PATCH /v1/settings": {"model": None, "temperature": None, "default_persona_id": None, "timezone": "UTC"},
}


@pytest.mark.parametrize("request_line", WRITES)
def test_no_body_is_a_server_error(tenant, request_line):
    method, path = request_line.split()
    good = WRITES[request_line]
    bodies = [json.dumps(good | {field: value}) for field in good for value in ODD_VALUES]
    for body in (*bodies, "", "[]", "{", b"\xff", '{"temperature": NaN}', r'{"name": "\ud800"}', "[" * 100_000):
        response = tenant.request(method, path, content=body)
        assert response.status_code in (200, 201, 400), body[:300]
        assert response.is_success or response.json()["error"]
    assert tenant.get(path)


@pytest.mark.parametrize(
    "path",
    [
        *("apps/nonsense", "apps/%00", "turns/1", "sessions/%00", "sessions/%ff", "sessions/a?app_id=1", "apps/"),
        *("apps?cursor=%ff", "apps?cursor=cD14", "sessions/a?cursor=cD14", "usage?cursor=cD14"),  # position "x"
        "sessions/a?cursor=cD0wMDAxLTAxLTAxVDAwOjAwOjAwJTJCMDg6MDA=",  # position 0001-01-01T00:00:00+08:00
        *("turns?session_id=%00", "turns?outcome=x", "usage?since=2027-02-30", "usage/ledger?turn_id=x"),
    ],
)
def test_a_bad_path_or_query_is_refused(tenant, path):
    response = tenant.request("GET", f"/v1/{path}")
    assert response.status_code in (400, 404)
    assert response.json()["error"]
