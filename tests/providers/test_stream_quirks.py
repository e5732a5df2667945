"""Streams as real providers send them."""

import json

import pytest

from tests.support.model import DONE, call_delta, calls, data, delta, finish, says, stream, usage

WHOLE = delta("答") + delta("案") + finish() + DONE
ANSWERS = {
    "reasoning_content": says(delta(reasoning_content="secret"), "答案"),
    "reasoning": says(delta(reasoning="secret"), "答案"),
    "think block": says("\n<thi", "nk>secret</th", "ink>\n\n答", "案"),
    "empty choices and nulls": says(data({"choices": [], "usage": None}), delta(tool_calls=None), "答案"),
    "comments and other fields": says(b": keep-alive\n\n", b"event: message\nid: 1\n", "答案"),
    "byte by byte": stream(*(WHOLE[at : at + 1] for at in range(len(WHOLE)))),
    "crlf and no space": stream(WHOLE.replace(b"\n", b"\r\n").replace(b"data: ", b"data:")),
    "no DONE": stream(delta("答案"), finish()),
    "no finish_reason": stream(delta("答案"), DONE),
    "no last blank line": stream(delta("答案"), finish().rstrip()),
    "text in the last chunk": stream(data({"choices": [{"delta": {"content": "答案"}, "finish_reason": "stop"}]})),
    "output cap reached": stream(delta("答案"), finish("length"), usage(), DONE),
    "nul": says("答\0案"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_client_gets_the_answer_alone(tenant, platform, name):
    platform.script(ANSWERS[name])
    assert tenant.ask().reply == "答案"


def test_a_think_tag_later_in_the_reply_is_text(tenant, platform):
    platform.script(says("Use ", "<think>a</think>"))
    assert tenant.ask().reply == "Use <think>a</think>"


def test_a_channel_can_start_in_reasoning(tenant, own):
    tenant.use_provider(own, starts_in_reasoning=True)
    own.script(says("secret</", "think>", "答案"))
    assert tenant.ask().reply == "答案"


NAME, HEAD, TAILS = "calculator", '{"expression": ', ('"1+1"}', '"2+2"}')
TWO_CALLS = {
    "interleaved": [
        *(call_delta(NAME, HEAD, index=i, id=f"c{i}") for i in (0, 1)),
        *(call_delta(None, TAILS[i], index=i) for i in (0, 1)),
    ],
    "no index": [call_delta(NAME, HEAD + TAILS[i], id=f"c{i}") for i in (0, 1)],
    "index 0 reused": [call_delta(NAME, HEAD + TAILS[i], index=0, id=f"c{i}") for i in (0, 1)],
    "no ids": [call_delta(NAME, HEAD + TAILS[i], index=i) for i in (0, 1)],
    "empty id and name": [
        call_delta(NAME, HEAD, index=i, id=f"c{i}") + call_delta("", TAILS[i], index=i, id="") for i in (0, 1)
    ],
    "repeated id and name": [call_delta(NAME, part, index=i, id=f"c{i}") for i in (0, 1) for part in (HEAD, TAILS[i])],
}


@pytest.mark.parametrize("name", TWO_CALLS)
def test_tool_calls_are_assembled_and_run_even_on_stop(tenant, platform, name):
    platform.script(stream(*TWO_CALLS[name], finish("stop"), DONE))
    assert tenant.ask().tools == [(NAME, True)] * 2
    assert platform.tool_results == ["2", "4"]
    asked, *results = platform.last["messages"][-3:]
    ids = [call["id"] for call in asked["tool_calls"]]
    assert ids == [result["tool_call_id"] for result in results]
    assert len(set(filter(None, ids))) == 2


def test_only_json_arguments_are_replayed(tenant, platform):
    platform.script(calls(("get_time", ""), (NAME, "{broken")))
    assert tenant.ask().tools == [("get_time", True), (NAME, False)]
    assert [json.loads(call["function"]["arguments"]) for call in platform.last["messages"][-3]["tool_calls"]] == [
        {},
        {},
    ]


def test_a_reply_that_ignores_the_output_cap_is_cut_off(tenant, platform):
    platform.script(says(*["x" * 10_000] * 100))
    turn = tenant.ask()
    assert turn.error
    assert len(turn.text) < 500_000
