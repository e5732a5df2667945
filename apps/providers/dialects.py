"""How each OpenAI-compatible provider differs from the others. Settings import this, so it needs no Django."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

Fields = dict[str, Any]
# (thinking, model, whether tools are offered) to the request's fields
Switch = Callable[[bool, str, bool], Fields]


def _no_switch(thinking: bool, model: str, has_tools: bool) -> Fields:
    return {}


def _thinking_type(thinking: bool, model: str, has_tools: bool) -> Fields:
    return {"thinking": {"type": "enabled" if thinking else "disabled"}}


def _enable_thinking(thinking: bool, model: str, has_tools: bool) -> Fields:
    return {"enable_thinking": thinking}


def _chat_template(thinking: bool, model: str, has_tools: bool) -> Fields:
    # Qwen's templates read the first name and DeepSeek's the second; a template ignores names that it does not use.
    return {"chat_template_kwargs": {"enable_thinking": thinking, "thinking": thinking}}


def _reasoning_effort(thinking: bool, model: str, has_tools: bool) -> Fields:
    return {"reasoning_effort": "medium" if thinking else "none"}


def _openai_effort(thinking: bool, model: str, has_tools: bool) -> Fields:
    if re.match(r"(chat)?gpt-[34]", model):
        return {}  # these do not reason, and refuse the field
    refuses_tools_when_reasoning = re.match(r"gpt-5\.[4-9]", model)
    return _reasoning_effort(thinking and not (has_tools and refuses_tools_when_reasoning), model, has_tools)


@dataclass(frozen=True, slots=True)
class Dialect:
    label: str
    hosts: tuple[str, ...] = ()
    port: int | None = None
    switch: Switch = _no_switch
    max_temperature: float = 2
    temperature_while_thinking: bool = True
    fixed_temperature_models: str = ""  # a pattern: these models refuse any value
    output_cap_field: str = "max_tokens"
    replays_reasoning: bool = False
    no_money_codes: str = "insufficient_quota|credit_balance_exhausted|.*_spend_limit_exceeded"

    def temperature_field(self, temperature: float | None, model: str, switch: Fields) -> Fields:
        is_reasoning = switch.get("reasoning_effort", "none") != "none"
        if temperature is None or (is_reasoning and not self.temperature_while_thinking):
            return {}
        if self.fixed_temperature_models and re.match(self.fixed_temperature_models, model):
            return {}
        return {"temperature": min(temperature, self.max_temperature)}


DIALECTS: Mapping[str, Dialect] = {
    "generic": Dialect("OpenAI-compatible"),
    "openai": Dialect(
        "OpenAI",
        hosts=("openai.com",),
        switch=_openai_effort,
        temperature_while_thinking=False,
        fixed_temperature_models=r"o\d|gpt-5($|-)",
        output_cap_field="max_completion_tokens",
    ),
    "deepseek": Dialect("DeepSeek", hosts=("deepseek.com",), switch=_thinking_type, replays_reasoning=True),
    "dashscope": Dialect(
        "DashScope",
        hosts=("dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"),
        switch=_enable_thinking,
        max_temperature=1.99,
        # Its insufficient_quota is throttling, and worth a retry.
        no_money_codes=r"Arrearage|AllocationQuota\.FreeTierOnly|(Pre|Post)paidBillOverdue",
    ),
    "zhipu": Dialect(
        "Zhipu",
        hosts=("bigmodel.cn", "z.ai"),
        switch=_thinking_type,
        max_temperature=1,
        replays_reasoning=True,
        no_money_codes="1113|1304|1308|1309|1310",
    ),
    "kimi": Dialect(
        "Kimi",
        hosts=("moonshot.cn", "moonshot.ai"),
        switch=_thinking_type,
        max_temperature=1,
        fixed_temperature_models=r"kimi-k(2\.[5-9]|[3-9])",
        output_cap_field="max_completion_tokens",
        replays_reasoning=True,
        no_money_codes="exceeded_current_quota_error",
    ),
    "ark": Dialect(
        "Ark",
        hosts=("volces.com",),
        switch=_thinking_type,
        replays_reasoning=True,
        no_money_codes="AccountOverdueError|SetLimitExceeded",
    ),
    "siliconflow": Dialect(
        "SiliconFlow", hosts=("siliconflow.cn", "siliconflow.com"), switch=_enable_thinking, no_money_codes="30001"
    ),
    "vllm": Dialect("vLLM", switch=_chat_template),
    "ollama": Dialect("Ollama", hosts=("ollama.com",), port=11434, switch=_reasoning_effort),
    "llamacpp": Dialect("llama.cpp", switch=_chat_template),
    "gemini": Dialect("Gemini", hosts=("generativelanguage.googleapis.com",), switch=_reasoning_effort),
}


def guess_dialect(base_url: str) -> str:
    """Ports 8000 and 8080 say too little, so vLLM and llama.cpp must be named."""
    url = urlsplit(base_url)
    for name, dialect in DIALECTS.items():
        if f".{url.hostname}".endswith(tuple(f".{host}" for host in dialect.hosts)):
            return name
        if dialect.port and url.netloc.endswith(f":{dialect.port}"):
            return name
    return "generic"
