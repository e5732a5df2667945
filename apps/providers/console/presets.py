"""What choosing a provider fills in. Models change too often to list, so most presets name none."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _


class Preset(NamedTuple):
    label: Any
    url: str = ""
    models: str = ""
    example: str = ""  # for a server that the tenant runs, whose address we cannot know


# By dialect.
PRESETS = {
    "deepseek": Preset("DeepSeek", "https://api.deepseek.com", "deepseek-flash"),
    "dashscope": Preset(_("Alibaba Cloud DashScope (Qwen)"), "https://dashscope.aliyuncs.com/compatible-mode/v1"),
    "zhipu": Preset(_("Zhipu (GLM)"), "https://open.bigmodel.cn/api/paas/v4"),
    "kimi": Preset(_("Moonshot (Kimi)"), "https://api.moonshot.cn/v1"),
    "ark": Preset(_("Volcengine Ark (Doubao)"), "https://ark.cn-beijing.volces.com/api/v3"),
    "siliconflow": Preset(_("SiliconFlow"), "https://api.siliconflow.cn/v1"),
    "openai": Preset("OpenAI", "https://api.openai.com/v1"),
    "gemini": Preset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai/"),
    "vllm": Preset("vLLM", example="http://llm.example.com:8000/v1"),
    "ollama": Preset("Ollama", example="http://llm.example.com:11434/v1"),
    "llamacpp": Preset("llama.cpp", example="http://llm.example.com:8080/v1"),
    "generic": Preset(_("Another OpenAI-compatible service"), example="https://llm.example.com/v1"),
}
