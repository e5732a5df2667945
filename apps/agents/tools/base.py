"""What the turn loop needs to know about a tool."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

Arguments = dict[str, Any]


class ToolError(Exception):
    """The tool could not do its job. The model reads the message, so it holds no secret or address."""


@dataclass(frozen=True, slots=True)
class ToolContext:
    """What the server, never the model, tells a tool."""

    timezone: str
    visitor_id: str


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # JSON Schema
    run: Callable[[Arguments, ToolContext], Awaitable[str]]
    ends_turn: bool = False  # once it has succeeded, the model is not asked again


def text_argument(arguments: Arguments, name: str) -> str:
    value = arguments.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise ToolError(f"The argument {name} must be a non-empty string.")
    return str(value).strip()
