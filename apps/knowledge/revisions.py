"""Publishing: the transaction in which a change becomes visible to search."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from apps.knowledge.models import KnowledgeState, Source
from apps.knowledge.readers.failures import UnreadableError


class Publication:
    def __init__(self, state: KnowledgeState) -> None:
        self._state = state
        self.revision = state.revision + 1

    def stamp(self, source: Source, *, content: bool) -> None:
        """Marks a source as changed by this revision. The caller saves it."""
        self._state.revision = source.revision = self.revision
        if content:
            source.content_revision = self.revision

    def stamp_others(self) -> int:
        self._state.revision = self.revision
        return self.revision

    def recount(self, source: Source, chunks: int) -> None:
        check_room(self._state.chunk_count, source, chunks)
        self._state.chunk_count += chunks - source.chunk_count
        source.chunk_count = chunks


def check_room(held: int, source: Source, chunks: int) -> None:
    if chunks > source.chunk_count and held - source.chunk_count + chunks > settings.MAX_CHUNKS:
        raise UnreadableError("too_many_chunks", limit=settings.MAX_CHUNKS)


@contextmanager
def publishing(tenant_id: UUID) -> Iterator[Publication]:
    """One at a time for a tenant, so revisions are committed in order. Take it before any source's or job's lock."""
    with transaction.atomic():
        state, _ = KnowledgeState.objects.for_tenant(tenant_id).select_for_update().get_or_create(tenant_id=tenant_id)
        publication = Publication(state)
        yield publication
        if state.revision == publication.revision:
            state.changed_at = timezone.now()
            state.save(update_fields=["revision", "chunk_count", "changed_at"])
