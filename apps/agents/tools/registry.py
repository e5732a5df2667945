"""Which tools a turn is offered."""

from collections.abc import Collection

from apps.agents.tools.base import Tool
from apps.agents.tools.calculator import CALCULATOR
from apps.agents.tools.clock import GET_TIME
from apps.agents.tools.web_search import WEB_SEARCH, is_search_available

BUILT_IN = (CALCULATOR, GET_TIME, WEB_SEARCH)


def tool_names() -> list[str]:
    return [tool.name for tool in BUILT_IN]


def offered_tools(enabled: Collection[str] | None) -> list[Tool]:
    """Always in the same order, which keeps the prompt's prefix the same."""
    allowed = [tool for tool in BUILT_IN if enabled is None or tool.name in enabled]
    return [tool for tool in allowed if tool is not WEB_SEARCH or is_search_available()]
