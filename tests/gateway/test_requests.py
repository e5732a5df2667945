"""What `POST /v1/agent` accepts and refuses."""

import http.client
import json

import pytest

from tests.support.model import DEFAULT_REPLY
from tests.support.waiting import PATIENCE

PICTURE = "data:image/png;base64,iVBORw0KGgo="


def refusal(response):
    assert response.headers["Content-Type"].startswith("application/json")
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize(
    "authorization", [None, "Bearer", "Bearer sk-meow-wrong", "Basic {key}", "Bearer {key}x", "{key}"]
)
@pytest.mark.parametrize("path", ["/v1/agent", "/v1/apps"])
def test_a_bad_key_is_refused_before_a_bad_body(server, tenant, authorization, path):
    headers = {"Authorization": authorization.format(key=tenant.key)} if authorization else {}
    assert refusal(server.api().request("POST", path, content=b"{", headers=headers)) == (401, "未授权")


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'"hi"', b"null", b'{"text": "\xff"}', pytest.param(b"[" * 100_000, id="deep")]
)
def test_a_body_that_is_no_json_object(tenant, body):
    assert refusal(tenant.request("POST", "/v1/agent", content=body)) == (400, "bad request body")


@pytest.mark.parametrize("body", [{}, {"text": None}, {"text": ""}, {"text": " \n\t\u3000"}, {"text": "\0"}])
def test_empty_text(tenant, body):
    assert refusal(tenant.request("POST", "/v1/agent", body)) == (400, "text 不能为空")


@pytest.mark.parametrize(
    ("field", "values"),
    {
        "text": [5, ["hi"], "猫" * 32_001],
        "session_id": [True, 1.5, {}, "s" * 201],
        "persona": [5, "p" * 32_001],
        "kb": ["false", 0],
        "visitor_id": [["v"], "v" * 10_000],
        "images": [
            *(PICTURE, [5], [None], [""], [PICTURE] * 9),
            *(["http://shop.test/a.png"], ["file:///a.png"], ["data:text/html;base64,AAAA"], ["data:image/png,AAAA"]),
        ],
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_value_is_a_400_that_names_its_field(tenant, platform, field, values):
    for value in values:
        status, message = refusal(tenant.post_turn(**{field: value}))
        assert (status, field in message) == (400, True), (value, message)
    assert not platform.requests


def test_values_at_their_limits_are_accepted(tenant, platform):
    turn = tenant.ask("猫" * 32_000, persona="p" * 32_000, session_id="s" * 200, images=[PICTURE] * 8, kb=False)
    assert turn.reply == DEFAULT_REPLY


def test_nulls_count_as_absent_and_unknown_fields_are_ignored(tenant, platform):
    tenant.ask()
    plain = platform.last
    tenant.delete("/v1/sessions/anon")
    nulls = dict.fromkeys(("session_id", "persona", "persona_id", "images", "kb", "visitor_id"))
    tenant.ask(**nulls, model="big-model", temperature=1, thinking=True, whatever={})
    assert platform.last == plain


def test_nul_characters_are_dropped(tenant, platform):
    tenant.ask("a\0b", session_id="s\0", persona="p\0q", visitor_id="\0")
    assert "pq" in platform.system_prompt
    assert tenant.history("s") == ["ab", DEFAULT_REPLY]


def test_half_a_surrogate_pair_is_no_server_error(tenant):
    assert tenant.request("POST", "/v1/agent", content=rb'{"text": "a\ud83d"}').status_code in (200, 400)


def test_only_post_is_allowed(tenant):
    assert refusal(tenant.request("GET", "/v1/agent"))[0] == 405


def test_a_large_image_is_within_the_limit(tenant, platform):
    picture = "data:image/jpeg;base64," + "A" * 8_000_000
    assert tenant.ask(images=[picture]).reply == DEFAULT_REPLY
    assert picture.encode() in platform.requests[0].body


@pytest.mark.parametrize(("path", "megabytes"), [("/v1/agent", 20), ("/v1/personas", 1)])
@pytest.mark.parametrize("declared", [True, False])
def test_an_oversized_body_is_refused_before_it_ends(server, tenant, path, megabytes, declared):
    size = megabytes * 2**20 + 1
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=PATIENCE)
    connection.putrequest("POST", path)
    connection.putheader("Authorization", f"Bearer {tenant.key}")
    connection.putheader(*(("Content-Length", size) if declared else ("Transfer-Encoding", "chunked")))
    connection.endheaders(None if declared else b"%x\r\n%b" % (size, b" " * size))
    response = connection.getresponse()
    assert response.status == 413
    assert f"{megabytes} MB" in json.load(response)["error"]
    connection.close()


def test_every_response_has_its_own_request_id(server, tenant):
    responses = [
        tenant.post_turn(),
        tenant.post_turn(""),
        server.api().post_turn(),
        *(tenant.request("GET", path) for path in ("/v1/apps", "/healthz", "/readyz", "/nowhere")),
    ]
    assert [response.status_code for response in responses] == [200, 400, 401, 200, 200, 200, 404]
    assert len({response.headers["X-Request-ID"] for response in responses}) == len(responses)
    assert not any("Set-Cookie" in response.headers for response in responses)


def test_an_offer_to_upgrade_to_http2_is_ignored(tenant):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert "llm_end" in tenant.request("POST", "/v1/agent", {"text": "Upgrade: h2c"}, headers=offer).text


def test_a_large_member_must_be_text_unless_it_is_ignored(tenant):
    brackets = [[]] * 400_000
    assert tenant.ask(unknown=brackets).reply
    for fields in ({"images": brackets}, {"images": ["data:image/png" + ";a=b" * 400_000]}):
        response = tenant.post_turn(**fields)
        assert response.status_code == 400 and "images" in response.json()["error"]


def test_a_list_of_very_many_texts_is_refused_unbuilt(tenant):
    assert refusal(tenant.post_turn(images=["ab"] * 400_000)) == (400, "images is too large.")
    assert "limit of 8" in tenant.post_turn(images=["data:image/png;base64," + "A" * 200_000] * 9).json()["error"]


def test_messages_follow_accept_language(tenant):
    for language, word in (("en", "string"), ("zh-CN", "字符串"), ("*", "字符串")):
        response = tenant.request("POST", "/v1/agent", {"text": 1}, headers={"Accept-Language": language})
        assert word in response.json()["error"]


@pytest.mark.parametrize("path", ["/v1/agent", "/v1/apps"])
def test_an_unknown_charset_in_a_header_is_a_400(tenant, path):
    response = tenant.request("POST", path, {}, headers={"Content-Type": "application/json; a*=bogus''%41"})
    assert response.status_code == 400 and response.headers["X-Request-ID"]
