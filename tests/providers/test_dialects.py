"""The request that each provider wants."""

import pytest

from apps.providers.dialects import DIALECTS, guess_dialect
from tests.support.model import DONE, call_delta, calls, delta, fails, finish, stream

ON, OFF = {"thinking": {"type": "enabled"}}, {"thinking": {"type": "disabled"}}
ENABLE = {"enable_thinking": False}, {"enable_thinking": True}
EFFORT = {"reasoning_effort": "none"}, {"reasoning_effort": "medium"}
TEMPLATE = [{"chat_template_kwargs": {"enable_thinking": on, "thinking": on}} for on in (False, True)]
# dialect, model, the switch when off and on, what a temperature of 2 becomes when off and on, and the cap's name
REQUESTS = [
    ("generic", "m", ({}, {}), (2, 2), "max_tokens"),
    ("openai", "gpt-5.2", EFFORT, (2, None), "max_completion_tokens"),
    ("openai", "gpt-5.4", (EFFORT[0], EFFORT[0]), (2, 2), "max_completion_tokens"),
    ("openai", "gpt-4o", ({}, {}), (2, 2), "max_completion_tokens"),
    ("deepseek", "m", (OFF, ON), (2, 2), "max_tokens"),
    ("dashscope", "m", ENABLE, (1.99, 1.99), "max_tokens"),
    ("zhipu", "m", (OFF, ON), (1, 1), "max_tokens"),
    ("kimi", "kimi-k2.5", (OFF, ON), (None, None), "max_completion_tokens"),
    ("ark", "m", (OFF, ON), (2, 2), "max_tokens"),
    ("siliconflow", "m", ENABLE, (2, 2), "max_tokens"),
    ("vllm", "m", TEMPLATE, (2, 2), "max_tokens"),
    ("ollama", "m", EFFORT, (2, 2), "max_tokens"),
    ("llamacpp", "m", TEMPLATE, (2, 2), "max_tokens"),
    ("gemini", "m", EFFORT, (2, 2), "max_tokens"),
]


def test_every_dialect_is_in_the_table():
    assert {row[0] for row in REQUESTS} == set(DIALECTS)


@pytest.mark.parametrize(("dialect", "model", "switches", "temperatures", "cap"), REQUESTS)
def test_requests(tenant, own, dialect, model, switches, temperatures, cap):
    tenant.use_provider(own, dialect=dialect, models=[model])
    for thinking in (False, True):
        tenant.patch("/v1/settings", thinking=thinking, temperature=2)
        tenant.ask()
        options = {name: value for name, value in own.last.items() if name not in ("messages", "tools")}
        assert options.pop("temperature", None) == temperatures[thinking]
        assert options.pop(cap) == (16_384 if thinking else 4096)
        assert (
            options == {"model": model, "stream": True, "stream_options": {"include_usage": True}} | switches[thinking]
        )


@pytest.mark.parametrize(
    ("url", "dialect"),
    {
        "https://api.openai.com/v1": "openai",
        "https://API.DeepSeek.com": "deepseek",
        "https://dashscope.aliyuncs.com/compatible-mode/v1": "dashscope",
        "https://open.bigmodel.cn/api/paas/v4": "zhipu",
        "https://api.moonshot.cn/v1": "kimi",
        "https://ark.cn-beijing.volces.com/api/v3": "ark",
        "https://api.siliconflow.cn/v1": "siliconflow",
        "https://generativelanguage.googleapis.com/v1beta/openai/": "gemini",
        "http://models.test:11434/v1": "ollama",
        "https://api.openai.com.relay.test/deepseek.com": "generic",
    }.items(),
)
def test_the_dialect_is_guessed_from_the_host(url, dialect):
    assert guess_dialect(url) == dialect


@pytest.mark.parametrize(
    ("dialect", "replayed"), {"deepseek": "hm", "kimi": "hm", "zhipu": "hm", "ark": "hm", "openai": None}.items()
)
def test_reasoning_is_replayed_within_a_tool_loop_where_it_is_required(tenant, own, dialect, replayed):
    tenant.use_provider(own, dialect=dialect)
    own.script(calls(("get_time", {}), first=[delta(reasoning_content="h"), delta(reasoning_content="m")]))
    tenant.ask()
    assert own.last["messages"][-2].get("reasoning_content") == replayed


def test_geminis_thought_signature_is_replayed(tenant, own):
    signature = {"google": {"thought_signature": "abc"}}
    tenant.use_provider(own, dialect="gemini")
    own.script(stream(call_delta("get_time", "{}", id="a"), call_delta(extra_content=signature), finish("stop"), DONE))
    assert tenant.ask().tools == [("get_time", True)]
    assert own.last["messages"][-2]["tool_calls"][0]["extra_content"] == signature


def test_a_model_that_refuses_the_switch_is_asked_without_it_from_then_on(tenant, own):
    tenant.use_provider(own, dialect="siliconflow")
    own.script(fails(400, message="this model does not support enable_thinking"))
    assert [tenant.ask().channel for _ in range(2)] == ["byo", "byo"]
    assert ["enable_thinking" in request.json for request in own.requests] == [True, False, False]
