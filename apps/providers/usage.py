"""Tokens that a call used: as the provider reports them, or estimated."""

from dataclasses import dataclass
from typing import Any

_MAX_COUNT = 50_000_000  # past any context window, and small enough that sums fit their columns
_TOKENS_PER_IMAGE = 800
_TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0  # reasoning included
    estimated: bool = False


@dataclass(frozen=True, slots=True)
class Attempt:
    """One request to a model, successful or not."""

    is_own_channel: bool
    model: str
    outcome: str
    usage: Usage


def reported_usage(report: Any) -> Usage | None:
    if not isinstance(report, dict):
        return None
    details = report.get("prompt_tokens_details")
    cached = details.get("cached_tokens") if isinstance(details, dict) else None
    usage = Usage(
        _count(report.get("prompt_tokens")),
        _count(cached or report.get("prompt_cache_hit_tokens") or report.get("cached_tokens")),
        _count(report.get("completion_tokens")),
    )
    return usage if usage.input_tokens or usage.output_tokens else None


def estimated_usage(request: dict[str, Any], output: str) -> Usage:
    tokens = _tokens(str(request.get("tools", "")))
    for message in request["messages"]:
        content = message["content"]
        for part in [{"text": content}] if isinstance(content, str) else content:
            tokens += _tokens(part["text"]) if "text" in part else _TOKENS_PER_IMAGE
        tokens += _TOKENS_PER_MESSAGE + _tokens(str(message.get("tool_calls", "")))
    return Usage(tokens, 0, _tokens(output), estimated=True)


def _tokens(text: str) -> int:
    # A token is about four bytes of UTF-8: four Latin letters, or one and a third Chinese characters.
    return -(-len(text.encode()) // 4)


def _count(value: Any) -> int:
    return int(min(max(value, 0), _MAX_COUNT)) if isinstance(value, int | float) else 0
