"""How a turn is asked for and read, in Meow's Agent API and in OpenAI's chat completions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from benchmarks.load import Protocol, Request
from benchmarks.meow_server import Meow
from benchmarks.paced_model import MODEL_NAME, Script
from benchmarks.processes import Server


def _agent_text(data: bytes) -> str:
    event = json.loads(data)
    return str(event["text"]) if event["type"] == "llm_delta" else ""


def _chat_text(data: bytes) -> str:
    choices = [] if data == b"[DONE]" else json.loads(data).get("choices", [])
    return "".join(choice["delta"].get("content") or "" for choice in choices)


AGENT = Protocol(text=_agent_text, is_last=lambda data: json.loads(data)["type"] == "llm_end")
CHAT = Protocol(text=_chat_text, is_last=lambda data: data == b"[DONE]")


def agent_request(meow: Meow, session_id: str, script: Script, question_chars: int = 60) -> Request:
    body = {"text": script.question(question_chars), "session_id": session_id}
    return Request(f"{meow.server.url}/v1/agent", meow.headers, body, AGENT, script.reply)


def chat_request(
    server: Server, api_key: str, earlier: Sequence[Mapping[str, Any]], script: Script, question_chars: int = 60
) -> Request:
    body = {
        "model": MODEL_NAME,
        "messages": [*earlier, {"role": "user", "content": script.question(question_chars)}],
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    return Request(
        f"{server.url}/v1/chat/completions", {"Authorization": f"Bearer {api_key}"}, body, CHAT, script.reply
    )
