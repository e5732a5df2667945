"""The get_time tool."""

from datetime import datetime
from zoneinfo import ZoneInfo

from apps.agents.tools.base import Arguments, Tool, ToolContext

# Not %A, which follows the process's locale.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


async def _run(arguments: Arguments, context: ToolContext) -> str:
    now = datetime.now(ZoneInfo(context.timezone))
    weekday = now.weekday()
    return f"{now:%Y-%m-%d %H:%M:%S} {_WEEKDAYS[weekday]} (星期{'一二三四五六日'[weekday]}), {now.tzinfo} (UTC{now:%z})"


GET_TIME = Tool(
    name="get_time",
    description="The current date, time and weekday.",
    parameters={"type": "object", "properties": {}},
    run=_run,
)
