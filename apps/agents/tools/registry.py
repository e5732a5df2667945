"""Which tools a turn is offered."""

from collections.abc import Collection
from uuid import UUID

from apps.agents.models import BusinessTool
from apps.agents.tools.base import Tool
from apps.agents.tools.calculator import CALCULATOR
from apps.agents.tools.clock import GET_TIME
from apps.agents.tools.web_search import WEB_SEARCH, is_search_available

BUILT_IN = (CALCULATOR, GET_TIME, WEB_SEARCH)
# With those that callers of the turn add.
RESERVED_NAMES = (*(tool.name for tool in BUILT_IN), "send_card", "transfer_to_human")


def tool_names(tenant_id: UUID) -> list[str]:
    own = BusinessTool.objects.for_tenant(tenant_id).order_by("name").values_list("name", flat=True)
    return [*(tool.name for tool in BUILT_IN), *own]


def built_in_tools(enabled: Collection[str] | None) -> list[Tool]:
    """Always in the same order, which keeps the prompt's prefix the same."""
    allowed = [tool for tool in BUILT_IN if enabled is None or tool.name in enabled]
    return [tool for tool in allowed if tool is not WEB_SEARCH or is_search_available()]
