"""A request's path as a log may show it: our own words and row ids, and nothing that a caller made up."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from django.urls import get_resolver

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PRIVATE_REST = re.compile(r"^(/v1/sessions/|/qiyu/).+", re.DOTALL)  # even if it looks like an id


def loggable(path: str) -> str:
    return _loggable(path[:200])


@lru_cache(maxsize=256)
def _loggable(path: str) -> str:
    parts = _PRIVATE_REST.sub(r"\1…", path).split("/")
    return "/".join(part if part in _our_words() or _ID.fullmatch(part) else "…" for part in parts)


@cache
def _our_words() -> frozenset[str]:
    urls: Any = get_resolver().urlconf_module
    return frozenset(["", "static", *_words_in([*urls.urlpatterns, *urls.streaming_urlpatterns])])


def _words_in(patterns: Iterable[Any]) -> Iterator[str]:
    for pattern in patterns:
        yield from re.findall(r"[\w.-]+", str(pattern.pattern))
        yield from _words_in(getattr(pattern, "url_patterns", ()))
