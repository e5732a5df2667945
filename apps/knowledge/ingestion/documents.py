"""Ingests a document: read, chunk, embed, publish. Its chunks are written as a new version, which goes live at once."""

import io
import time
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.common.storage import StorageDownError
from apps.knowledge import problems
from apps.knowledge.chunks import BATCH, chunks_of, inherit_vectors, insert_chunks, new_chunk, remove_dead_chunks
from apps.knowledge.contents import on_disk, reading_limits
from apps.knowledge.ingestion import queue, vectors
from apps.knowledge.ingestion.fetching import fetch
from apps.knowledge.ingestion.leases import MAX_ATTEMPTS, Lease
from apps.knowledge.models import Document, Job, KnowledgeState, heading_of
from apps.knowledge.readers import sandbox
from apps.knowledge.readers.failures import UnreadableError
from apps.knowledge.readers.markdown import chunks_of_text
from apps.knowledge.revisions import check_room, publishing

_MAX_BYTES_IN_PROCESS = 100_000  # starting a process would cost a short pasted text ten times its reading
_STORAGE_PAUSE_SECONDS = 5
_READ_SHARE = 20  # of the progress


def ingest(lease: Lease, embed: bool = True) -> None:
    document = _row(lease).get()
    try:
        if lease.job.attempts > MAX_ATTEMPTS:
            raise UnreadableError("gave_up")
        _report(lease, 5)
        texts, unread_pages = _read(document, lease)
        check_room(KnowledgeState.objects.for_tenant(document.tenant_id).get().chunk_count, document, len(texts))
        is_embedded = _write(document, texts, lease, embed)
        _publish(document.title, len(texts), is_embedded, unread_pages, lease)
    except StorageDownError:
        lease.give_back(_STORAGE_PAUSE_SECONDS)
    except UnreadableError as error:
        with publishing(document.tenant_id):
            lease.hold()
            _row(lease).update(status=Document.Status.FAILED, progress=0, problem=problems.as_stored(error))
            lease.give_back(kind=Job.Kind.TIDY)


def tidy(lease: Lease) -> None:
    while remove_dead_chunks(lease.job.tenant_id, lease.job.id):
        _let_others_write()
    lease.finish()


def _read(document: Document, lease: Lease) -> sandbox.Reading:
    connection.close()  # reading may take minutes
    file: io.BytesIO | File[Any]
    if document.url:
        name, data = fetch(document.url)
        file = io.BytesIO(data)
    else:
        try:
            name, file = document.filename, default_storage.open(document.stored_as)
        except FileNotFoundError:
            lease.hold()  # it is no fault if the document was replaced or deleted just now
            raise
    with file:
        if name or document.size > _MAX_BYTES_IN_PROCESS:
            with on_disk(file) as path:
                return sandbox.read_chunks(path, name or "pasted.md", reading_limits(), lease.is_held)
        if texts := chunks_of_text(file.read().decode()):
            return sandbox.Reading(texts)
    raise UnreadableError("empty")


def _write(document: Document, texts: list[str], lease: Lease, embed: bool) -> bool:
    """Says whether every chunk has its vector. If the embedder fails, the rest go without."""
    is_embedded, heading = embed and bool(settings.EMBEDDING_MODEL), heading_of(document.kind, document.title)
    for start in range(0, len(texts), BATCH):
        batch = enumerate(texts[start : start + BATCH], start)
        chunks = [new_chunk(document, lease.token, seq, text) for seq, text in batch]
        if settings.EMBEDDING_MODEL:
            inherit_vectors(document.tenant_id, chunks)
            is_embedded = is_embedded and vectors.fill(document.tenant_id, [(heading, chunk) for chunk in chunks])
        with transaction.atomic():
            lease.hold()
            insert_chunks(chunks)
        if start + BATCH < len(texts):
            _report(lease, _READ_SHARE + (99 - _READ_SHARE) * (start + BATCH) // len(texts))
            _let_others_write()
    return is_embedded


def _publish(embedded_title: str, chunk_count: int, is_embedded: bool, unread_pages: int, lease: Lease) -> None:
    with publishing(lease.job.tenant_id) as publication:
        lease.hold()
        document = _row(lease).get()
        has_leftovers = document.chunk_count or lease.job.attempts > 1
        publication.recount(document, chunk_count)
        publication.stamp(document, content=True)
        document.version, document.updated_at = lease.token, timezone.now()
        document.status, document.progress = Document.Status.READY, 100
        document.problem = problems.warning_of(unread_pages)
        if document.title != embedded_title:
            chunks_of(document).update(embedded_with="")
            is_embedded = False
        document.embedded_with = settings.EMBEDDING_MODEL if is_embedded else ""
        document.save()
        if not is_embedded:
            queue.add_embedding(document.tenant_id)
        if has_leftovers or remove_dead_chunks(document.tenant_id, document.id):
            lease.give_back(kind=Job.Kind.TIDY)
        else:
            lease.finish()


def _report(lease: Lease, progress: int) -> None:
    # A document whose job was replaced meanwhile is queued again, and must stay so.
    still_ours = Job.objects.for_tenant(lease.job.tenant_id).filter(pk=lease.job.pk, token=lease.token)
    _row(lease).filter(pk__in=still_ours.values("pk")).update(status=Document.Status.PROCESSING, progress=progress)


def _row(lease: Lease) -> QuerySet[Document]:
    return Document.objects.for_tenant(lease.job.tenant_id).filter(pk=lease.job.pk)


def _let_others_write() -> None:
    time.sleep(0.005)  # those who wait for SQLite's one write lock poll for it
