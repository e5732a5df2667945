import asyncio
import math
import threading
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from apps.agents.tools.base import Tool, ToolContext
from apps.agents.turn.tool_round import run_tools
from apps.providers.reply import ToolCall
from tests.support.mock_server import STALL, Reply, json_reply
from tests.support.model import DEFAULT_REPLY, calls, delta, says
from tests.support.waiting import PATIENCE, eventually

SUM = ("calculator", {"expression": "0.1+0.2"})
SEARCH = ("web_search", {"query": "cat food"})


def test_a_round_of_tools(tenant, platform, search):
    search.script(json_reply({"results": [{"title": "Fish", "url": "https://a.test/", "content": "Cats like it."}]}))
    platform.script(calls(SUM, SEARCH, first=[delta("Let me see. ")]), says("Done."))
    turn = tenant.ask()
    assert turn.types[:5] == ["llm_delta", "tool_call", "tool_result", "tool_call", "tool_result"]
    assert turn.tools == [("calculator", True), ("web_search", True)]
    assert (turn.reply, turn.one("stats")["iterations"]) == ("Let me see. Done.", 2)
    asked, *results = platform.last["messages"][-3:]
    assert [call["id"] for call in asked["tool_calls"]] == [result["tool_call_id"] for result in results]
    assert results[0]["content"] == "0.3"
    assert "Cats like it." in results[1]["content"]
    assert search.requests[0].query["q"] == "cat food"


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("calculator", {"expression": "1/0"}), "zero"),
        (("calculator", {}), "expression"),
        (("calculator", {"expression": ["1"]}), "expression"),
        (("calculator", '{"expression": '), "JSON"),
        (("calculator", "[1]"), "JSON"),
        (("no_such_tool", {}), "tool"),
    ],
)
def test_a_failing_tool_is_reported_and_the_turn_goes_on(tenant, platform, call, told):
    platform.script(calls(call, SUM))
    turn = tenant.ask()
    assert ([ok for _, ok in turn.tools], turn.reply) == ([False, True], DEFAULT_REPLY)
    assert told in platform.tool_results[0]


@pytest.mark.parametrize(
    ("enabled", "offered"),
    [(None, {"calculator", "get_time", "web_search"}), (["get_time"], {"get_time"}), ([], set())],
)
def test_a_tool_outside_the_list_is_neither_offered_nor_run(tenant, platform, search, enabled, offered):
    app = tenant.new_app(tools_enabled=enabled)
    app.ask()
    assert platform.offered_tools == offered
    assert platform.last.get("tools") != []
    platform.script(calls(SEARCH))
    assert any(ok for _, ok in app.ask().tools) == bool(search.requests) == (enabled is None)


def test_the_calls_of_a_round_run_at_once(tenant, platform, search):
    all_arrived = threading.Barrier(3)
    search.script(*[json_reply({"results": []}, after=all_arrived)] * 3)
    platform.script(calls(SEARCH, SEARCH, SEARCH))
    assert tenant.ask().tools == [("web_search", True)] * 3


def test_tool_call_is_sent_while_the_tool_runs_and_hanging_up_stops_it(tenant, platform, search):
    search.script(Reply([STALL]))
    platform.script(calls(SEARCH))
    with tenant.open_turn() as frames:
        assert next(frames) == {"type": "tool_call", "name": "web_search"}
        eventually(lambda: search.requests)
    assert search.requests[0].hung_up.wait(PATIENCE / 4)


def test_the_eighth_call_is_made_without_tools(tenant, platform):
    platform.script(*[calls(SUM)] * 7)
    turn = tenant.ask()
    assert (turn.reply, turn.one("stats")["iterations"]) == (DEFAULT_REPLY, 8)
    assert ["tools" in request.json for request in platform.requests] == [True] * 7 + [False]
    ids = [message["tool_call_id"] for message in platform.last["messages"] if message["role"] == "tool"]
    assert len(ids) == 7


def test_a_model_that_only_ever_calls_tools_ends_in_an_error(tenant, platform):
    platform.script(*[calls(SUM)] * 20)
    turn = tenant.ask()
    assert turn.error
    assert len(turn.tools) == 7


@pytest.mark.parametrize("zone", [None, "America/Los_Angeles"])
def test_get_time_uses_the_tenants_zone(tenant, platform, zone):
    if zone:
        tenant.patch("/v1/settings", timezone=zone)
    platform.script(calls(("get_time", {})))
    tenant.ask()
    (result,) = platform.tool_results
    told = datetime.fromisoformat(result[:19]).replace(tzinfo=ZoneInfo(zone or "Asia/Shanghai"))
    assert abs(datetime.now(UTC) - told) < timedelta(minutes=5)
    assert f"{told:%A}" in result
    assert str(told.tzinfo) in result


def test_a_tool_that_hangs_or_crashes_fails_alone(configure, run_async):
    async def hang(*_):
        await asyncio.sleep(PATIENCE)

    async def crash(*_):
        raise RuntimeError("an inner detail")

    async def work(_, context):
        return context.visitor_id

    async def one_round():
        tools = [Tool(run.__name__, "", {}, run) for run in (hang, crash, work)]
        asked = [ToolCall(tool.name, tool.name) for tool in tools]
        return [event async for event in run_tools(asked, tools, ToolContext("UTC", "visitor"), messages, math.inf)]

    configure(TOOL_TIMEOUT=0.05)
    messages = []
    assert [event.ok for event in run_async(one_round())[1::2]] == [False, False, True]
    late, crashed, worked = (message["content"] for message in messages)
    assert ("in time" in late, "inner detail" in crashed, worked) == (True, False, "visitor")
