"""One revision of a tenant's index, and how it ranks chunks."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray
from tantivy import Occur

from apps.knowledge.language.terms import query_terms
from apps.knowledge.models import Availability
from apps.knowledge.search.fusion import fuse
from apps.knowledge.search.keywords import KeywordView
from apps.knowledge.search.table import ChunkTable
from apps.providers.embeddings.embedder import Vectors

_SCORED_MATCHES = 1000
_LONG_SCAN = 20_000  # vectors; so many are worth scanning on another core while the keywords are scored

_scanners = ThreadPoolExecutor(3, thread_name_prefix="scan")


class Candidate(NamedTuple):
    digest: int
    fused: float
    cosine: float | None


@dataclass(frozen=True)
class Snapshot:
    epoch: UUID
    revision: int
    table: ChunkTable
    keywords: KeywordView
    availabilities: Sequence[Availability]  # each distinct one
    availability_of: NDArray[np.int32]  # by source number
    owner_of: NDArray[np.int64]  # by source number: what the keyword index calls it
    loading: frozenset[UUID]  # sources whose content at this revision is not all here yet

    def rank(
        self, text: str, vector: Vectors | None, collections: frozenset[UUID] | None, limit: int
    ) -> list[Candidate]:
        """The best of the chunks that may answer now. Those that nothing speaks for are left out."""
        now = timezone.now()
        allowed = np.array([availability.allows(collections, now) for availability in self.availabilities], bool)
        visible_sources = allowed[self.availability_of]
        visible = visible_sources.take(self.table.sources)
        rows = np.flatnonzero(visible)
        if not len(rows):
            return []
        terms = query_terms(text)
        scan = _scanners.submit(self.table.cosines, vector) if self.table.used > _LONG_SCAN else None
        scores = self._keyword_scores(terms, visible, visible_sources, limit)
        cosines = scan.result() if scan else self.table.cosines(vector)
        if len(rows) < len(visible):
            scores, cosines = scores[rows], None if cosines is None else cosines[rows]
        fused = fuse(scores, cosines)
        matched = np.flatnonzero(scores > 0 if cosines is None else (scores > 0) | (cosines > 0))
        if len(matched) > limit:
            matched = matched[np.argpartition(-fused[matched], limit)[:limit]]
        return [
            Candidate(
                int(self.table.rows["digest"][rows[at]]),
                float(fused[at]),
                None if cosines is None or np.isnan(cosines[at]) else float(cosines[at]),
            )
            for at in matched[np.argsort(-fused[matched], kind="stable")]
        ]

    def _keyword_scores(
        self, terms: Mapping[str, float], visible: NDArray[np.bool_], visible_sources: NDArray[np.bool_], limit: int
    ) -> NDArray[np.float32]:
        by_row = np.zeros(len(visible) + 1, np.float32)  # the last takes keys that the table does not have
        if terms:
            keys, scores = self.keywords.best(terms, _SCORED_MATCHES)
            rows = self.table.positions(keys)
            if len(keys) == _SCORED_MATCHES and visible[rows[rows >= 0]].sum() < 2 * limit:
                # Hidden chunks have crowded out the rest. Filtering inside the index is slower, so it comes second.
                keys, scores = self.keywords.best(terms, _SCORED_MATCHES, self._owner_filter(visible_sources))
                rows = self.table.positions(keys)
            by_row[rows] = scores
        return by_row[:-1]

    def _owner_filter(self, visible_sources: NDArray[np.bool_]) -> tuple[Occur, list[int]]:
        if visible_sources.mean() <= 0.5:
            return Occur.Must, self.owner_of[visible_sources].tolist()
        return Occur.MustNot, self.owner_of[~visible_sources].tolist()
