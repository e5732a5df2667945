"""The one deployment that most tests use, and the mocks that its settings name."""

from dataclasses import dataclass
from typing import Self

import pytest

from tests.support.deployment import Deployment
from tests.support.mock_server import MockServer, json_reply
from tests.support.model import ScriptedModel

PLATFORM_KEY = "platform-secret-8765"
PLATFORM_MODELS = ("base-model", "big-model")
SHARED = pytest.StashKey()


@dataclass
class Shared:
    deployment: Deployment
    platform: ScriptedModel
    search: MockServer
    proxy: MockServer  # named in the server's environment, which it must ignore

    @classmethod
    def open(cls, resources) -> Self:
        platform = resources.enter_context(ScriptedModel())
        search = resources.enter_context(MockServer(default=json_reply({"results": []})))
        proxy = resources.enter_context(MockServer())
        deployment = Deployment(
            redis_number=1,
            MEOW_SEARCH_PROVIDER="searxng",
            MEOW_SEARCH_URL=search.url,
            **model_settings(platform),
        )
        return cls(resources.enter_context(deployment), platform, search, proxy)

    def variables_to_ignore(self):
        return {
            **dict.fromkeys(("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL"), self.proxy.url),
            **dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"), "inherited"),
            "OPENAI_CUSTOM_HEADERS": "X-Operator: inherited",
        }


def model_settings(platform):
    """Makes a scripted model the platform's channel, and lets tenants name others on loopback."""
    return {
        "MEOW_LLM_BASE_URL": platform.base_url,
        "MEOW_LLM_API_KEY": PLATFORM_KEY,
        "MEOW_LLM_MODELS": ",".join(PLATFORM_MODELS),
        "MEOW_OUTBOUND_ALLOW": "127.0.0.1",
    }
