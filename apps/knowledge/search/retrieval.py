"""From a question to the passages that answer it."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import connection

from apps.common import database
from apps.knowledge.actions.faqs import key_of
from apps.knowledge.language.follow_up import search_text
from apps.knowledge.language.relevance import Gate
from apps.knowledge.models import MAX_TITLE_CHARS, KnowledgeState
from apps.knowledge.search import indexes
from apps.knowledge.search.indexes import Revision
from apps.knowledge.search.passages import Passage, StoredChunk, faqs_phrased, read_chunks
from apps.knowledge.search.snapshot import Snapshot
from apps.providers.embeddings.embedder import Vectors, embed_query

MAX_CITED = 5
_WEIGHED = 8  # of the best passages, this many are weighed for citing
_CANDIDATES_PER_PASSAGE = 6  # a FAQ's phrasings are chunks of their own
_SCORE_DECAY = 8


@dataclass(frozen=True, slots=True)
class Scope:
    """What a search may see."""

    revision: Revision
    collections: frozenset[UUID] | None = None  # None means all, and no collection too


@dataclass(frozen=True, slots=True)
class Findings:
    passages: Sequence[Passage] = ()
    is_small_talk: bool = False

    @property
    def cited(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.relevant]


def scope_of(tenant_id: UUID, collections: frozenset[UUID] | None = None) -> Scope | None:
    """None if the tenant has no knowledge."""
    state = KnowledgeState.objects.for_tenant(tenant_id).filter(chunk_count__gt=0).first()
    return Scope(Revision(tenant_id, state.epoch, state.revision), collections) if state else None


def equal_faqs(scope: Scope, question: str) -> list[StoredChunk]:
    """The FAQs that have this very question among their phrasings. It reads the database."""
    tenant_id = scope.revision.tenant_id
    key = key_of(tenant_id, question) if len(question) <= 2 * MAX_TITLE_CHARS else None
    return faqs_phrased(tenant_id, scope.collections, key) if key else []


def word_for_word(faqs: Sequence[StoredChunk]) -> Passage | None:
    """The answer that goes out with no model. Where equal FAQs disagree, the model sees them all."""
    if faqs and all(faq.verbatim and faq.answer == faqs[0].answer for faq in faqs):
        return faqs[0].as_passage(1, relevant=True)
    return None


async def search(
    scope: Scope, question: str, faqs: Sequence[StoredChunk], earlier: Sequence[str] = (), limit: int | None = None
) -> Findings:
    """Best first, starting with the `equal_faqs`. With no `limit` it looks only for what a turn would cite."""
    snapshot = await _snapshot(scope.revision)
    text = search_text(question, earlier) if earlier else question
    findings = await _search(scope, snapshot, text, faqs, limit)
    if text != question and not findings.cited:
        return await _search(scope, snapshot, question, faqs, limit)
    return findings


def try_search(tenant_id: UUID, question: str, collections: frozenset[UUID] | None, limit: int) -> Sequence[Passage]:
    """For a person who wants to see what a turn would find."""
    scope = scope_of(tenant_id, collections)
    if scope is None:
        return []
    faqs = equal_faqs(scope, question)
    connection.close()  # the wait for an index or an embedder holds none of the pool's
    return async_to_sync(search)(scope, question, faqs, limit=limit).passages


async def _snapshot(revision: Revision) -> Snapshot | None:
    future = indexes.snapshot_at(revision)
    if not future.done():
        await asyncio.wait([asyncio.wrap_future(future)], timeout=indexes.PATIENCE)
    return future.result() if future.done() else indexes.latest_snapshot(revision.tenant_id)


async def _search(
    scope: Scope, snapshot: Snapshot | None, text: str, faqs: Sequence[StoredChunk], limit: int | None
) -> Findings:
    passages = [faq.as_passage(1, relevant=True) for faq in faqs[:MAX_CITED]]
    if snapshot is None:
        return Findings(passages)
    gate = Gate(text, snapshot.keywords.frequency, len(snapshot.table.keys))
    if limit or not gate.is_small_talk:
        vector = await embed_query(text) if snapshot.table.used else None
        passages = await database.read(_rank, scope, snapshot, text, vector, gate, passages, limit)
    return Findings(passages, gate.is_small_talk)


def _rank(
    scope: Scope,
    snapshot: Snapshot,
    text: str,
    vector: Vectors | None,
    gate: Gate,
    equal: list[Passage],
    limit: int | None,
) -> list[Passage]:
    wanted = max(limit or 0, _WEIGHED)
    candidates = snapshot.rank(text, vector, scope.collections, wanted * _CANDIDATES_PER_PASSAGE)
    faqs_seen = {passage.source_id for passage in equal}
    weighed: list[tuple[StoredChunk, float, bool]] = []
    confidence, cited = 0.01, len(equal)
    for at, chunk in read_chunks(scope.revision.tenant_id, scope.collections, [c.digest for c in candidates]):
        if chunk.source_id in faqs_seen:
            continue
        if chunk.is_faq:
            faqs_seen.add(chunk.source_id)
        candidate, relevant = candidates[at], False
        if len(weighed) < _WEIGHED and cited < MAX_CITED and not gate.is_small_talk:
            evidence = gate.evidence(chunk.evidence_text)
            relevant = gate.admits(evidence, candidate.cosine, settings.EMBEDDING_MODEL)
            confidence = max(confidence, evidence, (candidate.cosine or 0) if relevant else 0)
        cited += relevant
        weighed.append((chunk, candidate.fused, relevant))
        if len(weighed) == wanted:
            break
    # The best gets the strength of the evidence, which means the same in any knowledge base. The rest fall off from it.
    scale = min(confidence, 1)
    ranked = [
        chunk.as_passage(max(round(scale * math.exp((fused - weighed[0][1]) / _SCORE_DECAY), 4), 0.0001), relevant)
        for chunk, fused, relevant in weighed
    ]
    return [*equal, *ranked][:limit]
