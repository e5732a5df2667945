"""The Agent API's events. These types are both what is sent and what the OpenAPI document describes."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Literal, assert_never
from uuid import UUID

from django.utils.translation import gettext as _
from msgspec import Struct, field

from apps.agents.turn import events
from apps.common.sse import json_line
from apps.providers.failures import Reason


class KbRefs(Struct, tag="kb_refs"):
    """The knowledge that the answer draws on. It comes first, and only on a hit."""

    refs: list[events.Citation]


class ProviderFallback(Struct, tag="provider_fallback"):
    """The tenant's own channel failed and the answer starts again. Clear the deltas shown so far."""

    source: Literal["byo"] = field(name="from")
    reason: Reason


class LlmDelta(Struct, tag="llm_delta", gc=False):
    """The next piece of the answer."""

    text: str


class ToolCall(Struct, tag="tool_call"):
    """The model is using a tool."""

    name: str


class ToolResult(Struct, tag="tool_result"):
    """The tool has finished."""

    name: str
    ok: bool


class Stats(Struct, tag="stats"):
    """How many times the model was asked, and on which channel. It comes just before `llm_end`."""

    iterations: int
    channel: events.ChannelName


class LlmEnd(Struct, tag="llm_end"):
    """The whole answer. The turn is in the history by now, unless an `error` follows."""

    reply: str
    turn_id: UUID


class StreamError(Struct, tag="error"):
    """The turn failed. The message is fit to show."""

    message: str


Frame = KbRefs | ProviderFallback | LlmDelta | ToolCall | ToolResult | Stats | LlmEnd | StreamError


async def encode(turn: AsyncGenerator[events.Event, None]) -> AsyncGenerator[bytes, None]:
    async with aclosing(turn):
        async for event in turn:
            if type(event) is events.Delta:  # nearly every event, so it skips the dispatch
                yield b"event: llm_delta\ndata: %b\n\n" % json_line(LlmDelta(event.text))
            else:
                yield b"".join(map(_bytes, _frames(event)))


def _frames(event: events.Event) -> list[Frame]:
    match event:
        case events.Delta():
            return [LlmDelta(event.text)]
        case events.Cited():
            return [KbRefs(event.citations)]
        case events.FellBack():
            return [ProviderFallback("byo", event.reason)]
        case events.ToolCalled():
            return [ToolCall(event.name)]
        case events.ToolFinished():
            return [ToolResult(event.name, event.ok)]
        case events.Completed():
            ending: list[Frame] = [Stats(event.iterations, event.channel), LlmEnd(event.reply, event.turn_id)]
            return ending if event.saved else [*ending, StreamError(_("This turn could not be saved to the history."))]
        case events.Failed():
            return [StreamError(event.message)]
    assert_never(event)


def _bytes(frame: Frame) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (str(frame.__struct_config__.tag).encode(), json_line(frame))
