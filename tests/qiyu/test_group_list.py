import hashlib

from tests.support.mock_server import Reply, json_reply
from tests.support.qiyu import SECRET, Qiyu, signature


def test_the_group_list_is_signed_and_each_refusal_is_explained(deploy, server, tenant, mock):
    api = deploy(**server.settings | {"MEOW_QIYU_API_URL": mock.url}).start().api(tenant.key)
    path, groups = f"{Qiyu(tenant, {'app_key': 'key'}).connection_path}/groups", [{"id": 2**62, "name": "售后"}]
    mock.script(json_reply({"code": 200, "data": groups}))
    assert api.get(path)["results"] == groups
    (request,) = mock.requests
    assert (request.path, request.json) == ("/openapi/v2/staff/group/list/new", {"staff": False})
    signed = signature(SECRET, hashlib.md5(request.body).hexdigest(), request.query["time"])
    assert request.query == {"appKey": "key", "time": signed["time"], "checksum": signed["checksum"]}
    advice = {14001: "App Key", 14002: "App Secret", 14003: "clock", 14008: "IP", 14009: "limit", 14515: "permission"}
    for code, words in advice.items():
        mock.script(json_reply({"code": code, "data": "text"}))
        assert words in api.expect(424, "GET", path)["error"]
    for reply in (Reply([b"<html>"], 502), json_reply({"code": 200, "data": [1]})):
        mock.script(reply)
        assert "cannot be understood" in api.expect(424, "GET", path)["error"]


def test_the_group_list_needs_an_app_key_and_a_reachable_qiyu(tenant):
    path = Qiyu(tenant).connection_path
    assert "App Key" in tenant.expect(400, "GET", f"{path}/groups")["error"]
    tenant.patch(path, app_key="key")
    assert "cannot be reached" in tenant.expect(424, "GET", f"{path}/groups")["error"]
