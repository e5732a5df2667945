"""Retries, fallback to the platform, and the breaker."""

import socket

import pytest

from tests.support.mock_server import DROP, Reply, json_reply
from tests.support.model import DEFAULT_REPLY, DONE, calls, data, delta, fails, finish, says, stream
from tests.support.shared import PLATFORM_KEY

# name: the tenant channel's reply, the requests that it gets, and the reason
FAILURES = {
    **{str(status): (fails(status), 3, "retry_exhausted") for status in (408, 429, 503, 529)},
    "retry in 6 s": (fails(429, {"Retry-After": "6"}), 1, "retry_exhausted"),
    "retry on a date": (fails(503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "retry_exhausted"),
    **{str(status): (fails(status), 1, "upstream_4xx") for status in (400, 401, 402, 403, 404, 409)},
    "500": (fails(500), 2, "upstream_5xx"),
    "502 page": (Reply([b"<html>\xff"], 502), 2, "upstream_5xx"),
    "closed unanswered": (Reply([DROP], status=None), 2, "channel_unavailable"),
    "malformed": (stream(b"data: {oops\n\n"), 2, "provider_error"),
    "wrong shape": (stream(data({"choices": "none"}), DONE), 2, "provider_error"),
    "empty": (stream(), 2, "provider_error"),
    "no content": (says(), 2, "provider_error"),
    "only reasoning": (says(delta(reasoning_content="hm")), 2, "provider_error"),
    "unclosed think": (says("<think>hm"), 2, "provider_error"),
    "error inside": (stream(data({"error": {"message": "boom"}})), 2, "provider_error"),
    "error as a 200": (json_reply({"error": {"message": "boom"}}), 2, "provider_error"),
    "web page": (Reply([b"<html></html>"]), 2, "provider_error"),
    "cut off after text": (stream(delta("half")), 1, "provider_error"),
    "error after text": (stream(delta("half"), data({"error": "boom"})), 1, "provider_error"),
    **{
        reason: (stream(delta("half"), finish(reason), DONE), 1, "provider_error")
        for reason in ("network_error", "abort", "insufficient_system_resource")
    },
}


@pytest.mark.parametrize("name", FAILURES)
def test_the_retry_table(tenant, own, platform, name):
    reply, requests, reason = FAILURES[name]
    tenant.use_provider(own)
    own.script(*[reply] * 5)
    turn = tenant.ask()
    assert turn.one("provider_fallback") == {"type": "provider_fallback", "from": "byo", "reason": reason}
    assert (len(own.requests), turn.channel, turn.reply) == (requests, "platform_fallback", DEFAULT_REPLY)
    assert tenant.history() == ["hi", DEFAULT_REPLY]


def test_a_closed_port_and_a_failed_handshake_are_unavailable(tenant, own):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url in (f"http://127.0.0.1:{closed.getsockname()[1]}", own.base_url.replace("http:", "https:")):
            tenant.use_provider(own, base_url=url)
            assert tenant.ask().fallback_reason == "channel_unavailable"


def test_a_redirect_is_not_followed(tenant, own, mock):
    tenant.use_provider(own)
    own.script(*[Reply(status=307, headers={"Location": mock.url})] * 2)
    assert (tenant.ask().fallback_reason, mock.connections) == ("channel_unavailable", 0)


@pytest.mark.parametrize(
    ("dialect", "error", "reason"),
    [
        ("openai", {"type": "insufficient_quota"}, "upstream_4xx"),
        ("openai", {"code": "credit_balance_exhausted"}, "upstream_4xx"),
        ("openai", {"code": "project_spend_limit_exceeded"}, "upstream_4xx"),
        ("dashscope", {"code": "PrepaidBillOverdue"}, "upstream_4xx"),
        ("dashscope", {"code": "insufficient_quota"}, "retry_exhausted"),
        ("zhipu", {"code": "1113"}, "upstream_4xx"),
        ("zhipu", {"code": 1310}, "upstream_4xx"),
        ("zhipu", {"code": "1302"}, "retry_exhausted"),
        ("kimi", {"type": "exceeded_current_quota_error"}, "upstream_4xx"),
        ("kimi", {"type": "engine_overloaded_error"}, "retry_exhausted"),
        ("ark", {"code": "SetLimitExceeded"}, "upstream_4xx"),
    ],
)
def test_which_429_means_no_money(tenant, own, dialect, error, reason):
    tenant.use_provider(own, dialect=dialect)
    own.script(*[fails(429, **error)] * 3)
    assert (tenant.ask().fallback_reason, len(own.requests)) == (reason, 1 if reason == "upstream_4xx" else 3)


def test_a_retry_that_works_is_invisible_and_honours_retry_after(tenant, platform):
    platform.script(fails(429, {"Retry-After": "1"}))
    assert tenant.ask().types == ["llm_delta", "stats", "llm_end"]
    first, second = platform.requests
    assert second.arrived - first.arrived > 0.95


@pytest.mark.parametrize(
    "refusal",
    [
        *(fails(400, code=code) for code in ("DataInspectionFailed", "1301", "InputTextRiskDetection")),
        fails(400, type="content_filter"),
        *(stream(delta("half"), finish(reason), DONE) for reason in ("content_filter", "sensitive")),
        stream(data({"error": {"code": "data_inspection_failed"}})),
    ],
)
def test_a_content_filters_refusal_goes_to_no_other_channel(tenant, own, platform, refusal):
    tenant.use_provider(own)
    own.script(refusal)
    assert tenant.ask().error
    assert (len(own.requests), platform.requests) == (1, [])


def test_a_fallback_runs_the_whole_turn_again(tenant, own, platform):
    tenant.use_provider(own)
    tenant.patch("/v1/settings", model="own-model")
    own.script(calls(("get_time", {}), first=[delta("discard me")]), fails(401))
    turn = tenant.ask()
    assert turn.types[:4] == ["llm_delta", "tool_call", "tool_result", "provider_fallback"]
    assert (turn.reply, turn.one("stats")["iterations"]) == (DEFAULT_REPLY, 1)
    assert (platform.last["model"], platform.dialogue) == ("base-model", ["hi"])


def test_both_channels_failing_is_an_error(tenant, own, platform):
    tenant.use_provider(own)
    own.script(fails(401))
    platform.script(fails(500), fails(500))
    assert tenant.ask().types == ["provider_fallback", "error"]


def test_five_failed_turns_pause_a_channel_for_its_tenant_until_it_is_mended(tenant, new_tenant, own):
    neighbour = new_tenant()
    for api in (tenant, neighbour):
        api.use_provider(own)
    own.script(*[fails(401)] * 4, says("resets the count"), *[fails(401)] * 5)
    reasons = [[event["reason"] for event in tenant.ask().all("provider_fallback")] for _ in range(11)]
    assert reasons == [["upstream_4xx"]] * 4 + [[]] + [["upstream_4xx"]] * 5 + [["channel_unavailable"]]
    assert len(own.requests) == 10
    assert neighbour.ask().channel == "byo"
    tenant.use_provider(own, api_key="sk-a-new-key")
    assert tenant.ask().channel == "byo"


@pytest.mark.parametrize("failure", [fails(400, message="image_url is not supported"), fails(400, code="1301")])
def test_failures_that_the_request_caused_never_pause_a_channel(tenant, own, failure):
    tenant.use_provider(own)
    own.script(*[failure] * 6)
    for _ in range(6):
        tenant.ask()
    assert (tenant.ask().channel, len(own.requests)) == ("byo", 7)


def test_with_fallback_off_the_platform_is_never_used_and_the_channel_never_skipped(tenant, own, platform):
    tenant.use_provider(own, fallback=False)
    own.script(*[fails(401)] * 6)
    assert all(tenant.ask().types == ["error"] for _ in range(6))
    assert (tenant.ask().channel, platform.requests) == ("byo", [])


def test_the_only_platform_channel_is_never_skipped(tenant, platform):
    platform.script(*[fails(401)] * 6)
    assert all(tenant.ask().error for _ in range(6))
    assert tenant.ask().reply == DEFAULT_REPLY


def test_each_channel_gets_its_own_key_and_nothing_from_the_environment(tenant, own, platform, proxy):
    tenant.use_provider(own, api_key="own-key-1234")
    own.script(says("a", headers={"Set-Cookie": "who=first"}), fails(401))
    tenant.ask()
    tenant.ask()
    requests = own.requests + platform.requests
    assert [request.headers["Authorization"][7:] for request in requests] == ["own-key-1234"] * 2 + [PLATFORM_KEY]
    assert {request.path for request in requests} == {"/v1/chat/completions"}
    assert not any("inherited" in str(request.headers) or "Cookie" in request.headers for request in requests)
    assert proxy.connections == 0


def test_a_channel_without_a_key_does_not_borrow_the_operators(tenant, own):
    tenant.use_provider(own, api_key="")
    assert tenant.ask().channel == "byo"
    assert "inherited" not in str(own.requests[0].headers)


def test_keys_and_messages_stay_out_of_the_log(server, tenant, own, platform):
    tenant.use_provider(own, api_key="own-key-1234")
    own.script(fails(401, message="own-key-1234 is wrong"))
    platform.script(fails(401, message=f"{PLATFORM_KEY} is wrong\nforged line"))
    assert tenant.ask("my private question").error
    log = server.log
    assert "is wrong" in log
    for secret in ("own-key-1234", PLATFORM_KEY, tenant.key, "my private question", "\nforged line"):
        assert secret not in log
