"""On a server whose deadlines are about a second."""

import threading

import pytest

from tests.support.mock_server import STALL, Reply, json_reply
from tests.support.model import DEFAULT_REPLY, calls, delta, fails, says
from tests.support.waiting import PATIENCE, eventually


@pytest.mark.parametrize(
    "reply",
    [Reply([STALL], status=None), says(*[b": keep-alive\n\n", delta(""), 0.1] * 20, "late")],
    ids=["no headers", "only comments and empty chunks"],
)
def test_no_first_token_in_time_falls_back_with_no_retry(tight_tenant, own, reply):
    tight_tenant.use_provider(own)
    own.script(reply)
    turn = tight_tenant.ask()
    assert (turn.fallback_reason, turn.reply) == ("channel_unavailable", DEFAULT_REPLY)
    (request,) = own.requests
    assert request.hung_up.wait(PATIENCE / 2)


def test_reasoning_counts_as_tokens(tight_tenant, platform):
    platform.script(says(*[delta(reasoning_content="hm"), 0.1] * 13, "done"))
    assert tight_tenant.ask().reply == "done"


def test_a_long_gap_ends_the_turn(tight_tenant, platform):
    platform.script(says("one", 2, "two"))
    turn = tight_tenant.ask()
    assert (turn.text, turn.types[-1]) == ("one", "error")


def test_a_turn_that_never_pauses_still_ends(tight_tenant, platform):
    platform.script(says(*["x", 0.1] * 100))
    assert tight_tenant.ask().error
    assert platform.requests[0].hung_up.wait(PATIENCE / 2)


def test_a_silent_stream_gets_comments(tight_tenant, platform):
    go_on = threading.Event()
    platform.script(says(go_on, "at last"))
    with tight_tenant.open_turn() as frames:
        assert all(next(frames).startswith(":") for _ in range(2))
        go_on.set()
        assert list(frames)[-1]["reply"] == "at last"


def test_a_paused_channel_is_tried_again_after_the_pause(tight_tenant, own):
    tight_tenant.use_provider(own)
    own.script(*[fails(401)] * 5)
    assert [tight_tenant.ask().fallback_reason for _ in range(6)][-1] == "channel_unavailable"
    eventually(lambda: tight_tenant.ask().channel == "byo")


def test_a_search_that_hangs_fails_and_is_no_longer_offered(tight_tenant, platform, search):
    search.script(json_reply({"code": 200}), *[Reply([STALL])] * 3)
    platform.script(calls(("web_search", {"query": "a"})), calls(*[("web_search", {"query": "b"})] * 3))
    turn = tight_tenant.ask()
    assert (turn.tools, turn.reply) == ([("web_search", True), *[("web_search", False)] * 3], DEFAULT_REPLY)
    tight_tenant.ask()
    assert platform.offered_tools == {"calculator", "get_time"}
