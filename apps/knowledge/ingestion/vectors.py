"""Embeds the chunks that have no vector from the present model: new FAQs, edits, an outage's, or all after a change."""

import time
from collections.abc import Sequence
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet

from apps.knowledge.chunks import insert_chunks, live_chunks
from apps.knowledge.ingestion.leases import Lease
from apps.knowledge.models import Chunk, KnowledgeState, Source, heading_of
from apps.knowledge.revisions import publishing
from apps.providers.embeddings.embedder import embed_passages
from apps.providers.embeddings.failures import EmbeddingError

_SECONDS_AT_A_TIME = 10  # then other tenants' jobs have their turn
_SOURCES_AT_A_TIME = 50
_CHUNKS_AT_A_TIME = 40  # a failure loses these, so they must fit within a provider's rate limit


def awaiting_vectors(sources: QuerySet[Source]) -> QuerySet[Source]:
    # Two ranges, because no index serves "not equal".
    model = settings.EMBEDDING_MODEL
    return sources.filter(Q(embedded_with__lt=model) | Q(embedded_with__gt=model), chunk_count__gt=0)


def fill(tenant_id: UUID, headed_chunks: Sequence[tuple[str, Chunk]]) -> bool:
    """Sets the vectors that are missing, in memory, and says whether it could. The tenant can see why not."""
    missing = [(heading, chunk) for heading, chunk in headed_chunks if chunk.embedded_with != settings.EMBEDDING_MODEL]
    if not missing:
        return True
    trouble = ""
    try:
        vectors = embed_passages([heading + chunk.text for heading, chunk in missing])
    except EmbeddingError as error:
        trouble = error.trouble
    else:
        for (_, chunk), vector in zip(missing, vectors, strict=True):
            chunk.vector, chunk.embedded_with = vector.tobytes() if vector.any() else None, settings.EMBEDDING_MODEL
    KnowledgeState.objects.for_tenant(tenant_id).exclude(embedding_trouble=trouble).update(embedding_trouble=trouble)
    return not trouble


def embed_missing(lease: Lease) -> None:
    tenant_id, until = lease.job.tenant_id, time.monotonic() + _SECONDS_AT_A_TIME
    waiting = awaiting_vectors(Source.objects.for_tenant(tenant_id))
    while time.monotonic() < until:
        with publishing(tenant_id):  # so that no source arrives between the look and the job's end
            sources = list(waiting[:_SOURCES_AT_A_TIME]) if settings.EMBEDDING_MODEL else []
            if not sources:
                lease.finish()
                return
        went_well = _embed(sources, lease, until)
        _publish_complete(sources)
        if not went_well:
            lease.give_back(pause_seconds=settings.JOB_LEASE)
            return
    lease.give_back()


def _embed(sources: list[Source], lease: Lease, until: float) -> bool:
    tenant_id = lease.job.tenant_id
    headings = {source.id: heading_of(source.kind, source.title) for source in sources}
    stale = live_chunks(tenant_id).filter(source_id__in=headings).exclude(embedded_with=settings.EMBEDDING_MODEL)
    ids = list(stale.values_list("pk", flat=True))
    rows = Chunk.objects.for_tenant(tenant_id)
    for at in range(0, len(ids), _CHUNKS_AT_A_TIME):
        chunks = list(rows.filter(pk__in=ids[at : at + _CHUNKS_AT_A_TIME]))
        if not fill(tenant_id, [(headings[chunk.source_id], chunk) for chunk in chunks]):
            return False
        _store(chunks, headings, lease)
        if time.monotonic() > until:
            break
    return True


def _store(chunks: list[Chunk], headings: dict[UUID, str], lease: Lease) -> None:
    """Leaves out the vectors of chunks that were edited, or whose source was renamed, meanwhile."""
    tenant_id = lease.job.tenant_id
    with publishing(tenant_id):
        lease.hold()
        sources = Source.objects.for_tenant(tenant_id).filter(pk__in={chunk.source_id for chunk in chunks})
        sources.update(embedded_with="")  # no longer wholly the earlier model's, should the operator go back to it
        present = {pk: heading_of(kind, title) for pk, kind, title in sources.values_list("pk", "kind", "title")}
        rows = Chunk.objects.for_tenant(tenant_id).filter(pk__in=[chunk.pk for chunk in chunks])
        unchanged = set(rows.values_list("pk", "digest"))
        kept = [
            c for c in chunks if (c.pk, c.digest) in unchanged and present.get(c.source_id) == headings[c.source_id]
        ]
        rows.filter(pk__in=[chunk.pk for chunk in kept]).delete()  # two statements, where updates take one a chunk
        insert_chunks(kept)


def _publish_complete(sources: list[Source]) -> None:
    tenant_id = sources[0].tenant_id
    with publishing(tenant_id) as publication:
        ids, model = {source.pk for source in sources}, settings.EMBEDDING_MODEL
        stale = live_chunks(tenant_id).filter(source_id__in=ids).exclude(embedded_with=model)
        if complete := ids - set(stale.values_list("source_id", flat=True).distinct()):
            revision = publication.stamp_others()
            done = Source.objects.for_tenant(tenant_id).filter(pk__in=complete)
            done.update(revision=revision, content_revision=revision, embedded_with=model)
