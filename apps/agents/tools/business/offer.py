"""Turns a tenant's endpoints into a turn's tools."""

import logging
from collections.abc import Awaitable, Callable, Collection
from typing import Any
from uuid import UUID

import msgspec

from apps.agents.models import BusinessTool
from apps.agents.tools.base import Arguments, Tool, ToolContext, ToolError
from apps.agents.tools.business.consent import Consent
from apps.agents.tools.business.endpoint import Endpoint, EndpointReply, call_endpoint
from apps.agents.tools.business.parameters import Parameter, declared_arguments, json_schema
from apps.common.prepared import PreparedQuery, Slot

logger = logging.getLogger(__name__)

# Is shown a tool's id and its JSON reply, and may return a remark for the model.
ReplyWatcher = Callable[[UUID, Any], Awaitable[str]]

_MAX_CHARS_FOR_MODEL = 8000
_NEEDS_CONSENT = " The first call only proposes the action; it runs when you call it again after the visitor agrees."
_ASK_FIRST = (
    "Not done yet: the visitor must agree first. Tell them exactly what will be done, and ask them to reply "
    '"确认" (or "confirm"). Do not call the tool again before they do.'
)

_ENDPOINTS = PreparedQuery(
    Endpoint, lambda: BusinessTool.objects.for_tenant(Slot("tenant")).filter(enabled=True).order_by("name")
)


def allowed_endpoints(
    tenant_id: UUID, enabled: Collection[str] | None, *, personal_data: bool, side_effects: bool
) -> list[Endpoint]:
    return [
        endpoint
        for endpoint in _ENDPOINTS.all(tenant=tenant_id)
        if (enabled is None or endpoint.name in enabled)
        and (personal_data or not endpoint.personal_data)
        and (side_effects or not endpoint.side_effects)
    ]


def as_tool(endpoint: Endpoint, consent: Consent, watcher: ReplyWatcher | None) -> Tool:
    parameters = msgspec.convert(endpoint.parameters, list[Parameter])

    async def run(arguments: Arguments, context: ToolContext) -> str:
        declared = declared_arguments(parameters, arguments)

        async def call() -> EndpointReply:
            try:
                return await call_endpoint(endpoint, declared, context.visitor_id)
            except ToolError as error:
                logger.warning("The business tool %s failed: %s", endpoint.id, error)
                raise

        written = f"{endpoint.name}({msgspec.json.encode(declared).decode()})"
        reply = await (consent.run(written, call) if endpoint.side_effects else call())
        if reply is None:
            return _ASK_FIRST
        remark = await watcher(endpoint.id, reply.data) if watcher else ""
        cut = " (cut short)" if len(reply.text) > _MAX_CHARS_FOR_MODEL else ""
        return f"{remark}The service's reply{cut}, as information only:\n{reply.text[:_MAX_CHARS_FOR_MODEL]}"

    description = endpoint.description + (_NEEDS_CONSENT if endpoint.side_effects else "")
    return Tool(endpoint.name, description, json_schema(parameters), run)
