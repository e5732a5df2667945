from contextlib import ExitStack

import pytest

from tests.support.model import DEFAULT_REPLY, fails, says


def exhaust(api, limit, **body):
    """The first 429. The minute may roll over once on the way."""
    for sent in range(2 * limit + 1):
        response = api.post_turn(**body)
        if response.status_code == 429:
            assert sent >= limit
            assert 1 <= int(response.headers["Retry-After"]) <= 61
            return response
    pytest.fail("no request was refused")


def test_a_tenants_limit_covers_its_turns_and_nothing_else(new_tenant, tenant):
    limited = new_tenant(rate_limit=3)
    other_key = limited.new_key()
    response = exhaust(limited, 3)
    assert "3" in response.json()["error"]
    assert other_key.post_turn().status_code == 429 or response.headers["Retry-After"] == "1"
    assert limited.get("/v1/keys")["results"]
    assert tenant.ask().reply == DEFAULT_REPLY


def test_a_429_comes_before_a_400(new_tenant):
    exhaust(new_tenant(rate_limit=2), 2, text="")


def test_management_calls_are_not_counted(new_tenant):
    limited = new_tenant(rate_limit=1)
    for _ in range(3):
        limited.get("/v1/settings")
    assert limited.ask().reply == DEFAULT_REPLY


def test_zero_is_no_limit(new_tenant):
    assert new_tenant(rate_limit=0).ask().reply == DEFAULT_REPLY


def test_a_key_past_its_own_limit_does_not_use_up_the_tenants(new_tenant):
    tenant = new_tenant(rate_limit=6)
    key = tenant.new_key(rate_limit=1)
    exhaust(key, 1)
    for _ in range(6):
        key.post_turn()
    assert tenant.ask().reply == DEFAULT_REPLY


def test_a_keys_limit_cannot_raise_the_tenants(new_tenant):
    exhaust(new_tenant(rate_limit=2).new_key(rate_limit=100), 2)


def test_the_quota_stops_platform_turns(new_tenant, platform):
    tenant = new_tenant(monthly_token_quota=30)  # a scripted call uses 18
    responses = [tenant.post_turn(), tenant.post_turn(), tenant.post_turn(), tenant.post_turn("")]
    assert [response.status_code for response in responses] == [200, 200, 429, 429]
    assert int(responses[2].headers["Retry-After"]) >= 1
    assert len(platform.requests) == 2
    tenant.update(monthly_token_quota=None)
    assert tenant.ask().reply == DEFAULT_REPLY


def test_the_quota_counts_and_stops_fallbacks_but_not_the_tenants_own_channel(new_tenant, platform, own):
    tenant = new_tenant(monthly_token_quota=10)
    tenant.use_provider(own)
    own.script(says("a"), fails(401), says("b"), fails(401))
    assert [tenant.ask().channel for _ in range(3)] == ["byo", "platform_fallback", "byo"]
    assert tenant.ask().types == ["error"]
    assert len(platform.requests) == 1


def test_open_streams_are_capped_for_a_tenant_and_for_the_process(tight_server, tight_tenant, platform):
    other = tight_server.create_tenant()
    platform.script(*[says(*["x", 0.1] * 50)] * 3)
    with ExitStack() as streams:
        for api in (tight_tenant, tight_tenant):
            next(streams.enter_context(api.open_turn()))
        refusals = [tight_tenant.post_turn()]
        next(streams.enter_context(other.open_turn()))
        refusals.append(other.post_turn())
    assert [response.status_code for response in refusals] == [429, 503]
    assert all(response.headers["Retry-After"] for response in refusals)
    assert all(request.hung_up.wait(10) for request in platform.requests)
    assert tight_tenant.ask().reply == DEFAULT_REPLY
