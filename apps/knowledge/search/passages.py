"""Reads hits back from the database, so that text which is deleted, replaced or withdrawn never answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, NamedTuple
from uuid import UUID

from django.db import models
from django.utils import timezone

from apps.common.prepared import PreparedQuery, Slot
from apps.knowledge.chunks import live_chunks
from apps.knowledge.models import Availability, Source

_DIGESTS_PER_QUERY = 16


@dataclass(frozen=True, slots=True)
class Passage:
    source_id: UUID
    title: str
    seq: int
    text: str
    score: float  # 0 to 1
    relevant: bool  # whether a turn would cite it
    faq_answer: str | None  # None for a document's chunk


class StoredChunk(NamedTuple):
    digest: int
    source_id: UUID
    seq: int
    text: str
    kind: Annotated[str, "source__kind"]
    title: Annotated[str, "source__title"]
    answer: Annotated[str, "source__answer"]
    verbatim: Annotated[bool, "source__verbatim"]
    collection_id: Annotated[UUID | None, "source__collection_id"]
    enabled: Annotated[bool, "source__enabled"]
    valid_from: Annotated[datetime | None, "source__valid_from"]
    valid_until: Annotated[datetime | None, "source__valid_until"]

    @property
    def availability(self) -> Availability:
        return Availability(self.collection_id, self.enabled, self.valid_from, self.valid_until)

    @property
    def is_faq(self) -> bool:
        return self.kind == Source.Kind.FAQ

    @property
    def evidence_text(self) -> str:
        """All that a question's words may be found in."""
        return f"{self.title}\n{self.text}\n{self.answer}"

    def as_passage(self, score: float, relevant: bool) -> Passage:
        if self.is_faq:
            return Passage(self.source_id, self.title, 0, f"{self.title}\n{self.answer}", score, relevant, self.answer)
        return Passage(self.source_id, self.title, self.seq, self.text, score, relevant, None)


def _number(name: str) -> Any:
    return Slot(name, models.BigIntegerField())


_BY_DIGEST = PreparedQuery(
    StoredChunk,
    lambda: live_chunks(Slot("tenant")).filter(digest__in=[_number(f"d{n}") for n in range(_DIGESTS_PER_QUERY)]),
)
_BY_PHRASE = PreparedQuery(StoredChunk, lambda: live_chunks(Slot("tenant")).filter(phrase_key=_number("key")))


def read_chunks(
    tenant_id: UUID, collections: frozenset[UUID] | None, digests: Sequence[int]
) -> Iterator[tuple[int, StoredChunk]]:
    """Each chunk that may still answer, with its place in `digests`. They are read as they are asked for."""
    for start in range(0, len(digests), _DIGESTS_PER_QUERY):
        batch = digests[start : start + _DIGESTS_PER_QUERY]
        values = {f"d{n}": batch[n % len(batch)] for n in range(_DIGESTS_PER_QUERY)}
        rows = _available(_BY_DIGEST.all(tenant=tenant_id, **values), collections)
        found = {row.digest: row for row in sorted(rows, key=lambda row: -row.seq)}  # of repeated text, the first
        yield from ((at, found[digest]) for at, digest in enumerate(batch, start) if digest in found)


def faqs_phrased(tenant_id: UUID, collections: frozenset[UUID] | None, key: int) -> list[StoredChunk]:
    rows = _available(_BY_PHRASE.all(tenant=tenant_id, key=key), collections)
    return sorted({row.source_id: row for row in rows}.values(), key=lambda row: row.source_id)


def _available(rows: list[StoredChunk], collections: frozenset[UUID] | None) -> list[StoredChunk]:
    now = timezone.now()
    return [row for row in rows if row.availability.allows(collections, now)]
