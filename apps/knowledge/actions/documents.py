"""Every write to documents and their chunks."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.knowledge import contents
from apps.knowledge.chunks import chunks_of
from apps.knowledge.contents import Content
from apps.knowledge.ingestion import queue
from apps.knowledge.models import Chunk, Document, Job, fingerprint
from apps.knowledge.revisions import Publication, publishing
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes

MAX_CHUNK_CHARS = 4000


def add_document(actor: Actor, changes: Changes, content: Content) -> Document:
    document = Document(tenant_id=actor.tenant_id, kind=Document.Kind.DOCUMENT)
    title = changes.get("title") or content.default_title or _("Untitled")
    return replace_document(actor, document, {**changes, "title": title}, content)


def replace_document(actor: Actor, document: Document, changes: Changes, content: Content) -> Document:
    """The published version keeps answering until the new one is ready, and stays if that fails."""
    content.check()
    stored = content.store(actor.tenant_id)
    try:
        with publishing(actor.tenant_id) as publication:
            before = _change(publication, actor, document, {**changes, **stored})
            _queue(document)
            transaction.on_commit(lambda: contents.discard(before), robust=True)
    except Exception:
        contents.discard(stored["stored_as"])
        raise
    return document


def update_document(actor: Actor, document: Document, changes: Changes) -> Document:
    with publishing(actor.tenant_id) as publication:
        _change(publication, actor, document, changes)
    return document


def retry_document(actor: Actor, document: Document) -> Document:
    """Reads the newest content again, which for a web page means fetching it again."""
    with publishing(actor.tenant_id):
        audit.lock(document)
        audit.record(actor, "retry", document)
        _queue(document)
    return document


def edit_chunk(actor: Actor, document: Document, seq: int, text: str) -> Chunk:
    """The edit lasts until the document's content is replaced or read again."""
    if not 0 < len(text := text.strip()) <= MAX_CHUNK_CHARS:
        raise ValidationError({"text": _("Use 1 to %(limit)d characters.") % {"limit": MAX_CHUNK_CHARS}})
    with publishing(actor.tenant_id) as publication:
        audit.lock(document)
        chunk = chunks_of(document).get(seq=seq)
        if chunk.text != text:
            chunk.text, chunk.digest, chunk.embedded_with = text, fingerprint(document.id, text), ""
            chunk.save()
            audit.record(actor, "edit_chunk", document)
            _republish(publication, document)
    return chunk


def delete_chunk(actor: Actor, document: Document, seq: int) -> None:
    with publishing(actor.tenant_id) as publication:
        audit.lock(document)
        chunk = chunks_of(document).get(seq=seq)
        if document.chunk_count == 1:
            raise ValidationError(_("This is the document's only chunk. Delete the document instead."))
        chunk.delete()
        publication.recount(document, document.chunk_count - 1)
        audit.record(actor, "delete_chunk", document)
        _republish(publication, document)


def _change(publication: Publication, actor: Actor, document: Document, changes: Changes) -> str:
    """Returns where the content was stored before."""
    if not document._state.adding:
        audit.lock(document)
    title, availability, stored_as = document.title, document.availability, document.stored_as
    audit.save(actor, document, changes)
    if document.chunk_count and document.title != title:
        chunks_of(document).update(embedded_with="")  # the title is embedded with each chunk
        _republish(publication, document)
    elif document.chunk_count and document.availability != availability:
        publication.stamp(document, content=False)
        document.save(update_fields=["revision"])
    return stored_as


def _republish(publication: Publication, document: Document) -> None:
    publication.stamp(document, content=True)
    document.embedded_with, document.updated_at = "", timezone.now()
    document.save()
    queue.add_embedding(document.tenant_id)


def _queue(document: Document) -> None:
    document.status, document.progress, document.problem = Document.Status.QUEUED, 0, None
    document.updated_at = timezone.now()
    document.save(update_fields=["status", "progress", "problem", "updated_at"])
    queue.add(document.tenant_id, Job.Kind.INGEST, document.id)
