"""What a provider's refusal may and may not change."""

import pytest

from tests.support.model import DONE, call_delta, fails, finish, stream


def test_a_400_that_only_mentions_thinking_leaves_the_switch_on(tenant, own):
    tenant.use_provider(own, dialect="deepseek")
    own.script(fails(400, message="bad input: thinking of a refund"))
    assert [tenant.ask().channel for _ in range(2)] == ["platform_fallback", "byo"]
    assert [request.json["thinking"] for request in own.requests] == [{"type": "disabled"}] * 2


def test_an_echoed_message_stays_out_of_the_log(server, tenant, platform):
    platform.script(fails(400, message="field is invalid, input: 'my phone is 13800138000'"))
    assert tenant.ask("my phone is 13800138000").error
    assert "field is invalid" in server.log and "13800138000" not in server.log


def test_a_404_for_an_image_does_not_pause_the_channel(tenant, own):
    tenant.use_provider(own)
    own.script(*[fails(404, message="No endpoints found that support image input")] * 6)
    for _ in range(6):
        assert tenant.ask(images=["https://images.test/a.png"]).fallback_reason == "upstream_4xx"
    assert tenant.ask().channel == "byo"


def test_calls_with_neither_index_nor_id_stay_apart(tenant, platform):
    sums = [call_delta("calculator", f'{{"expression": "{n}+1"}}', id="") for n in (1, 2)]
    platform.script(stream(*sums, call_delta("get_time", ""), finish(), DONE))
    assert tenant.ask().tools == [("calculator", True), ("calculator", True), ("get_time", True)]
    assert platform.tool_results[:2] == ["2", "3"]


@pytest.mark.parametrize("url", ["https://[::1]@", "https://[]@", "https://xn--.invalid", "http://127.0.0.01:1/v1"])
def test_a_url_that_no_client_can_use_is_not_saved(tenant, url):
    assert (
        "base_url"
        in tenant.expect(400, "PUT", "/v1/provider", {"base_url": url, "api_key": "k", "models": ["m"]})["fields"]
    )


def test_only_a_listed_model_can_be_tested(tenant, own):
    tenant.use_provider(own)
    assert "model" in tenant.expect(400, "POST", "/v1/provider/test", {"model": "typo"})["fields"]
    tenant.expect(405, "OPTIONS", "/v1/provider")
