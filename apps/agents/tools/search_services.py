"""The services behind web_search. Each takes a query and returns hits, best first."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec
from django.conf import settings

from apps.common import outbound

MAX_HITS = 5

_BOCHA_URL = "https://api.bochaai.com"
_MAX_RESPONSE_BYTES = 2 * 2**20
_DDGS_ENGINE_TIMEOUT = 3  # it tries its engines in turn, so a slow one must leave time for the next
_DDGS_NO_RESULTS = "No results found."

# ddgs blocks and cannot be cancelled. Stuck searches must not use up the threads that DNS look-ups run on.
_ddgs_threads = ThreadPoolExecutor(max_workers=4, thread_name_prefix="web-search")


class Hit(NamedTuple):
    title: str
    url: str
    text: str
    date: str = ""


class SearchError(Exception):
    """The service failed. The message goes to the log, so it holds neither the query nor a key."""


class _BochaPage(msgspec.Struct, rename="camel"):
    name: str | None = None
    url: str | None = None
    snippet: str | None = None
    summary: str | None = None
    date_published: str | None = None


class _BochaPages(msgspec.Struct):
    value: list[_BochaPage] | None = None


class _BochaData(msgspec.Struct, rename="camel"):
    web_pages: _BochaPages | None = None


class _BochaReply(msgspec.Struct):
    code: int
    data: _BochaData | None = None


class _SearxngResult(msgspec.Struct, rename="camel"):
    title: str | None = None
    url: str | None = None
    content: str | None = None
    published_date: str | None = None


class _SearxngReply(msgspec.Struct):
    results: list[_SearxngResult]
    unresponsive_engines: list[Any] = []


async def _bocha(query: str) -> list[Hit]:
    base = (settings.SEARCH_URL or _BOCHA_URL).rstrip("/").removesuffix("/v1")
    headers = {"Authorization": f"Bearer {settings.SEARCH_API_KEY}", "Content-Type": "application/json"}
    body = msgspec.json.encode({"query": query, "count": MAX_HITS, "summary": True})
    answer = await _fetch("POST", f"{base}/v1/web-search", headers, body)
    reply = msgspec.json.decode(answer, type=_BochaReply, strict=False)
    if reply.code != 200:
        raise SearchError(f"code {reply.code} in the reply")
    pages = reply.data.web_pages.value if reply.data and reply.data.web_pages else None
    return [
        Hit(page.name or "", page.url or "", page.summary or page.snippet or "", page.date_published or "")
        for page in pages or ()
    ]


async def _searxng(query: str) -> list[Hit]:
    url = f"{settings.SEARCH_URL.rstrip('/')}/search?{urlencode({'q': query, 'format': 'json'})}"
    reply = msgspec.json.decode(await _fetch("GET", url), type=_SearxngReply)
    if reply.unresponsive_engines and not reply.results:
        raise SearchError(f"no results, and {len(reply.unresponsive_engines)} of its engines did not answer")
    return [Hit(hit.title or "", hit.url or "", hit.content or "", hit.published_date or "") for hit in reply.results]


async def _fetch(method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None) -> bytes:
    async with await outbound.request(method, url, guarded=False, headers=headers, body=body) as response:
        if response.status != 200:
            raise SearchError(f"HTTP {response.status}")
        return await outbound.read_body(response, _MAX_RESPONSE_BYTES)


async def _ddgs(query: str) -> list[Hit]:
    return await asyncio.get_running_loop().run_in_executor(_ddgs_threads, _ddgs_blocking, query)


def _ddgs_blocking(query: str) -> list[Hit]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    region = "cn-zh" if re.search("[\u4e00-\u9fff]", query) else "us-en"
    try:
        results = DDGS(timeout=_DDGS_ENGINE_TIMEOUT).text(query, region=region, max_results=MAX_HITS)
    except DDGSException as error:
        if str(error) == _DDGS_NO_RESULTS:
            return []
        raise SearchError(type(error).__name__) from None  # its message quotes the URL, query included
    return [Hit(result.get("title", ""), result.get("href", ""), result.get("body", "")) for result in results]


SERVICES: dict[str, Callable[[str], Awaitable[list[Hit]]]] = {"ddgs": _ddgs, "bocha": _bocha, "searxng": _searxng}
