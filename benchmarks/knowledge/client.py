"""The knowledge API, as the benchmark calls it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp

from benchmarks.knowledge.corpus import Document, Question
from benchmarks.meow_server import Meow
from benchmarks.report import BenchmarkError

PATIENCE_SECONDS = 600
_PUNCTUATION = re.compile("[，。？]")


async def until(is_done: Callable[[], Awaitable[bool]]) -> None:
    """Asks less often as time goes on, so that asking stays a small part of both the work and the result."""
    start = time.perf_counter()
    while not await is_done():
        if (waited := time.perf_counter() - start) > PATIENCE_SECONDS:
            raise BenchmarkError(f"The work was not done after {PATIENCE_SECONDS} s.")
        await asyncio.sleep(min(max(waited / 20, 0.03), 0.25))


@dataclass(frozen=True)
class Knowledge:
    client: aiohttp.ClientSession
    meow: Meow

    async def call(self, method: str, path: str, **options: Any) -> Any:
        url = f"{self.meow.server.url}/v1/kb/{path}"
        async with self.client.request(method, url, headers=self.meow.headers, **options) as response:
            if not response.ok:
                raise BenchmarkError(f"{method} {url} gave {response.status}: {(await response.text())[:200]}")
            return await response.json(content_type=None)

    async def send_file(self, path: str, name: str, content: bytes) -> Any:
        form = aiohttp.FormData()
        form.add_field("file", content, filename=name)
        return await self.call("POST", path, data=form)

    async def ingest(self, documents: Sequence[Document]) -> list[Any]:
        """Uploads them all, and returns their rows once each is ready."""
        ids = [(await self.send_file("documents", "manual.md", document.markdown))["id"] for document in documents]
        return [await self.when_ready(document_id) for document_id in ids]

    async def when_ready(self, document_id: str) -> Any:
        row: dict[str, Any] = {}

        async def is_ready() -> bool:
            row.update(await self.call("GET", f"documents/{document_id}"))
            if row["status"] == "failed":
                raise BenchmarkError(f"A document failed: {row['error']}")
            return bool(row["status"] == "ready")

        await until(is_ready)
        return row

    async def finds(self, question: Question) -> bool:
        """Whether the passage that the question was made from is among the first five."""
        results = (await self.call("POST", "search", json={"query": question.text}))["results"]
        return any(question.quoted in _PUNCTUATION.sub("", result["text"]) for result in results)

    async def has_all_vectors(self) -> bool:
        return not (await self.call("GET", "status"))["awaiting_vectors"]

    async def chunk_count(self) -> int:
        return int((await self.call("GET", "status"))["chunks"])
