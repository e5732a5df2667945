"""Compares what clients were told with what the cluster kept."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator

import aiohttp

from benchmarks.cluster.layout import Cluster
from benchmarks.cluster.traffic import ANSWERED, SCRIPT, Call, manual, new_word
from benchmarks.knowledge.client import Knowledge
from benchmarks.meow_server import Meow
from benchmarks.report import BenchmarkError, print_table

INGESTION_SECONDS = 120
_UNFINISHED = "SELECT 1 FROM knowledge_source WHERE status IN ('queued', 'processing')"
_DOCUMENTS = """SELECT replace(s.filename, '.md', ''), s.id::text, s.status, array(
    SELECT text FROM knowledge_chunk c WHERE c.source_id = s.id AND c.version = s.version ORDER BY seq
) FROM knowledge_source s"""


async def ingest_manual(client: aiohttp.ClientSession, meow: Meow) -> str:
    """Returns its word, once it is ready."""
    knowledge, word = Knowledge(client, meow), new_word()
    await knowledge.when_ready((await knowledge.send_file("documents", f"{word}.md", manual(word)))["id"])
    return word


async def check_history(cluster: Cluster, client: aiohttp.ClientSession, calls: list[Call]) -> AsyncIterator[str]:
    turns, front = [call for call in calls if call.kind == "API"], cluster.at(cluster.proxy)
    kept: Counter[tuple[str, str]] = Counter()
    halves = 0
    for session_id in {call.session_id for call in turns}:
        async with client.get(f"{front.server.url}/v1/sessions/{session_id}", headers=front.headers) as response:
            if response.status not in (200, 404):
                raise BenchmarkError(f"Reading a history gave {response.status}.")
            messages = (await response.json())["messages"] if response.ok else []
        asked = {("user", call.subject) for call in turns if call.session_id == session_id}
        said = [(message["role"], message["content"]) for message in messages]
        for place in range(0, len(said), 2):
            if said[place] in asked and said[place + 1 : place + 2] == [("assistant", SCRIPT.reply)]:
                kept[session_id, said[place][1]] += 1
            else:
                halves += 1
    clean = {(call.session_id, call.subject) for call in turns if call.result == ANSWERED}
    problems = {
        "clean turns missing from history": len(clean - kept.keys()),
        "half pairs": halves,
        "turns kept twice": kept.total() - len(kept),
    }
    figures = {"API turns sent": len(turns), "with a clean llm_end": len(clean), "pairs in history": kept.total()}
    for violation in _report("History", figures, problems):
        yield violation


async def check_uploads(
    cluster: Cluster, client: aiohttp.ClientSession, calls: list[Call], reference: str
) -> AsyncIterator[str]:
    """`reference` is the word of a manual that was read before any fault."""
    deadline = time.monotonic() + INGESTION_SECONDS
    while cluster.rows(_UNFINISHED) and time.monotonic() < deadline:  # noqa: ASYNC110 (another process ends it)
        await asyncio.sleep(0.5)
    documents, chunks, unready = defaultdict(list), {}, 0
    for word, document_id, status, texts in cluster.rows(_DOCUMENTS):
        documents[word].append(document_id)
        chunks[word] = [text.replace(word, "") for text in texts]
        unready += status != "ready"
    uploads = [call for call in calls if call.kind == "upload"]
    accepted = [call.subject for call in uploads if call.result == ANSWERED]
    problems = {
        "accepted uploads that are missing": sum(word not in documents for word in accepted),
        "documents made twice": sum(len(ids) > 1 for ids in documents.values()),
        "documents that are not ready": unready,
        "documents with a chunk doubled, lost or changed": sum(texts != chunks[reference] for texts in chunks.values()),
    }
    for node in cluster.nodes:
        knowledge, missed = Knowledge(client, cluster.at(node)), 0
        for word, ids in documents.items():
            results = (await knowledge.call("POST", "search", json={"query": word}))["results"]
            places = [result["seq"] for result in results if result["doc_id"] in ids]
            missed += not places or len(set(places)) < len(places)
        problems[f"documents that {node.name} does not find, or finds twice"] = missed
    total = sum(map(len, chunks.values()))
    problems["chunks by which the tenant's count is off"] = abs(await knowledge.chunk_count() - total)
    figures = {"uploads sent": len(uploads), "accepted": len(accepted), "chunks, with the probes'": total}
    for violation in _report("Uploads", figures, problems):
        yield violation


def _report(title: str, figures: dict[str, int], problems: dict[str, int]) -> list[str]:
    print_table(title, ("", "count"), (figures | problems).items())
    return [
        *(f"Nothing to check: {label} is 0." for label, count in figures.items() if not count),
        *(f"{count:,} {label}." for label, count in problems.items() if count),
    ]
