"""Why a file could not be read. The words for each cause are in `apps.knowledge.problems`."""

from typing import Literal

Cause = Literal[
    "empty",
    "locked",
    "damaged",
    "unsupported",  # extension
    "old_format",  # extension, modern
    "not_text",
    "needs_ocr",
    "open_quote",  # line
    "too_many_pixels",  # megapixels
    "unpacks_too_large",  # megabytes
    "out_of_time",  # seconds
    "out_of_memory",  # megabytes
    "too_many_chunks",  # limit
    "too_large",  # megabytes
    "unreachable",
    "redirected",  # location
    "http_status",  # status
    "gave_up",
]


class UnreadableError(Exception):
    def __init__(self, cause: Cause, **details: str | int) -> None:
        super().__init__(cause)
        self.cause = cause
        self.details = details
