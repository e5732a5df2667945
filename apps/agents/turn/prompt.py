"""The messages that a model is sent.

Nothing that changes from turn to turn, such as the time, goes before the question: providers cache prompts by prefix.
"""

from collections.abc import Sequence
from typing import Any

from apps.agents.tools.base import Tool
from apps.agents.turn.request import Question, TurnRequest
from apps.providers.chat import Message

IMAGE_PLACEHOLDER = "[图片]"


def as_remembered(question: Question) -> str:
    return question.text + f"\n{IMAGE_PLACEHOLDER}" * len(question.images)


def opening_messages(request: TurnRequest, sees_images: bool) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": request.system_prompt}]
    for exchange in request.history:
        messages += ({"role": "user", "content": exchange.question}, {"role": "assistant", "content": exchange.reply})
    question = request.question
    if not (question.images and sees_images):
        return [*messages, {"role": "user", "content": as_remembered(question)}]
    images = [{"type": "image_url", "image_url": {"url": url}} for url in question.images]
    return [*messages, {"role": "user", "content": [{"type": "text", "text": question.text}, *images]}]


def tool_definitions(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in tools
    ]
