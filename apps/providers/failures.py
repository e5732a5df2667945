"""What went wrong with a call to a provider, and what follows from it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum
from typing import Any, Literal

import msgspec

from apps.providers.dialects import Dialect

Reason = Literal["retry_exhausted", "upstream_4xx", "upstream_5xx", "channel_unavailable", "provider_error"]

MAX_RETRY_AFTER = 5
_ECHO_CHARS = 8
_OVERLOADED = (408, 429, 503, 529)
_REQUEST_FAULTS = (400, 413, 415, 422)
_FILTER_CODES = re.compile(
    r"content_filter|content_policy_violation|data_?inspection_?failed|1301|\w+RiskDetection|\w*SensitiveContent.*",
    re.IGNORECASE,
)
_FILTER_MESSAGE = "Content Exists Risk"  # DeepSeek's, which comes under a generic code


class Fault(Enum):
    # name for people and the ledger, reason for clients, retries
    OVERLOADED = ("overloaded", "retry_exhausted", 2)
    NO_MONEY = ("no_money", "upstream_4xx", 0)
    BAD_KEY = ("bad_key", "upstream_4xx", 0)
    REFUSED = ("refused", "upstream_4xx", 0)
    BAD_REQUEST = ("bad_request", "upstream_4xx", 0)
    FILTERED = ("filtered", "upstream_4xx", 0)
    SERVER_ERROR = ("server_error", "upstream_5xx", 1)
    UNREACHABLE = ("unreachable", "channel_unavailable", 1)
    REDIRECTED = ("redirected", "channel_unavailable", 0)
    TIMED_OUT = ("timed_out", "channel_unavailable", 0)
    PAUSED = ("paused", "channel_unavailable", 0)
    BAD_STREAM = ("bad_stream", "provider_error", 1)
    STALLED = ("stalled", "provider_error", 0)
    TOO_LONG = ("too_long", "provider_error", 0)

    def __init__(self, label: str, reason: Reason, retries: int) -> None:
        self.label = label
        self.reason = reason
        self.retries = retries

    @property
    def blames_channel(self) -> bool:
        """False where the request is at fault, so that one caller cannot pause a channel for the rest."""
        return self not in (Fault.BAD_REQUEST, Fault.FILTERED, Fault.PAUSED)


class ProviderError(Exception):
    """`detail` is for the log and the channel's owner, never for the person who asked."""

    def __init__(self, fault: Fault, detail: str, retry_after: float = 0) -> None:
        super().__init__(fault.label)
        self.fault = fault
        self.detail = detail
        self.retry_after = retry_after

    def redact(self, api_key: str, prompt: str) -> None:
        """Providers echo keys and messages in their errors, and neither belongs in a log."""
        detail = self.detail.replace(api_key, "[key]") if api_key else self.detail
        detail = re.sub(r"\b(sk-|Bearer )[\w*.-]+", "[key]", detail[:2000])[:300]
        shown = list(re.sub(r"""(\\u[0-9a-f]{4})+|(?<=content["']:).*""", "…", detail))
        detail = "".join(shown)
        for start in range(len(detail) - _ECHO_CHARS + 1):
            if detail[start : start + _ECHO_CHARS] in prompt:
                shown[start : start + _ECHO_CHARS] = "…" * _ECHO_CHARS
        self.detail = re.sub("…+", "…", "".join(shown))


def from_response(status: int, headers: Mapping[str, str], body: bytes, dialect: Dialect) -> ProviderError:
    codes, message = _codes_and_message(body)
    fault = _named_fault(codes, message, dialect) or _fault_of_status(status)
    if fault is Fault.REFUSED and re.search("image|vision|multi-?modal|图片", message, re.IGNORECASE):
        fault = Fault.BAD_REQUEST  # relays answer 403 or 404 to an image for a text-only model
    return ProviderError(fault, f"HTTP {status} {' '.join(codes)}: {message}", _retry_after(headers))


def from_stream(error: Any, dialect: Dialect) -> ProviderError:
    """An error that came inside a 200: as a chunk, or as the whole body."""
    codes, message = _codes_and_message(error)
    fault = Fault.FILTERED if _named_fault(codes, message, dialect) is Fault.FILTERED else Fault.BAD_STREAM
    return ProviderError(fault, f"error in the stream {' '.join(codes)}: {message}")


def _codes_and_message(error: Any) -> tuple[list[str], str]:
    if isinstance(error, bytes):
        try:
            error = msgspec.json.decode(error)
        except (ValueError, RecursionError):
            return [], error.decode(errors="replace")
    if isinstance(error, list) and error:  # Gemini wraps it in a list
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        return [], str(error)
    codes = [str(error[name])[:100] for name in ("code", "type", "param") if error.get(name)]
    return codes, str(error.get("message") or error.get("detail") or "")


def _named_fault(codes: list[str], message: str, dialect: Dialect) -> Fault | None:
    if _FILTER_MESSAGE in message or any(_FILTER_CODES.fullmatch(code) for code in codes):
        return Fault.FILTERED
    if any(re.fullmatch(dialect.no_money_codes, code) for code in codes):
        return Fault.NO_MONEY
    return None


def _fault_of_status(status: int) -> Fault:
    if status in _OVERLOADED:
        return Fault.OVERLOADED
    if status >= 500:
        return Fault.SERVER_ERROR
    if status < 400:
        return Fault.REDIRECTED
    if status in _REQUEST_FAULTS:
        return Fault.BAD_REQUEST
    return {401: Fault.BAD_KEY, 402: Fault.NO_MONEY}.get(status, Fault.REFUSED)


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0
