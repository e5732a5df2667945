"""Runs the tools that one reply asked for."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Sequence

from django.conf import settings

from apps.agents.tools.base import Tool, ToolContext, ToolError
from apps.agents.turn.events import ToolCalled, ToolFinished
from apps.providers.chat import Message
from apps.providers.reply import ToolCall

logger = logging.getLogger(__name__)


async def run_tools(
    calls: Sequence[ToolCall], tools: Sequence[Tool], context: ToolContext, messages: list[Message], deadline: float
) -> AsyncGenerator[ToolCalled | ToolFinished, None]:
    """All start at once. They are reported, and their results added to `messages`, in the order asked."""
    by_name = {tool.name: tool for tool in tools}
    due = min(deadline, asyncio.get_running_loop().time() + settings.TOOL_TIMEOUT)
    tasks = [asyncio.create_task(_run(by_name.get(call.name), call, context, due)) for call in calls]
    try:
        for call, task in zip(calls, tasks, strict=True):
            # A confused model can put its arguments in the name, and those never reach a client.
            name = call.name if re.fullmatch(r"[\w-]{1,64}", call.name, re.ASCII) else "unknown"
            yield ToolCalled(name)
            ok, result = await task
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
            yield ToolFinished(name, ok)
    finally:
        for task in tasks:
            task.cancel()


async def _run(tool: Tool | None, call: ToolCall, context: ToolContext, due: float) -> tuple[bool, str]:
    if tool is None:
        return False, "Error: no such tool is available."
    arguments = call.arguments
    if arguments is None:
        return False, "Error: the arguments are not a JSON object."
    try:
        async with asyncio.timeout_at(due):
            return True, await tool.run(arguments, context)
    except ToolError as error:
        return False, f"Error: {error}"
    except TimeoutError:
        logger.warning("The tool %s ran out of time", tool.name)
        return False, "Error: the tool did not answer in time."
    except Exception:
        logger.exception("The tool %s failed", tool.name)
        return False, "Error: the tool failed."
