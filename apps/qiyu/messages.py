"""What a visitor is sent, and its frames, to the byte of the reference's examples."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Literal

from msgspec import Struct

from apps.common.sse import json_line


class Message(Struct, frozen=True):
    type: Literal["ANSWER", "CARD", "TRANSFER_AGENT"]
    content: Any


# Pieces of the answer as they come, and last the completed messages.
Reply = AsyncGenerator[str | list[Message], None]

_DELTA = b'event:message.delta\ndata:{"content":%b,"createAt":%d,"sessionId":%d,"type":"ANSWER"}\n\n'
_COMPLETED = b'event:message.completed\ndata:{"content":%b,"completedAt":%d,"sessionId":%d,"type":"%b"}\n\n'
_START = b'event:chat.start\ndata:{"createAt":%d,"sessionId":%d}\n\n'
_END = b'event:chat.completed\ndata:{"completedAt":%d,"sessionId":%d}\n\nevent:done\ndata:[DONE]\n\n'


def transfer(group_id: int, message: str) -> Message:
    return Message("TRANSFER_AGENT", {"transType": 1, "groupId": group_id, "message": message})


async def replay(messages: list[Message]) -> Reply:
    if messages[0].type == "ANSWER":
        yield messages[0].content
    yield messages


async def encode(reply: Reply, session_id: int) -> AsyncGenerator[bytes, None]:
    async with aclosing(reply):
        yield _START % (time.time() * 1000, session_id)
        async for item in reply:
            now = time.time() * 1000
            if isinstance(item, str):
                yield _DELTA % (json_line(item), now, session_id)
            else:
                frames = [_COMPLETED % (json_line(one.content), now, session_id, one.type.encode()) for one in item]
                yield b"".join([*frames, _END % (now, session_id)])
