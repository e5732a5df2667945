"""Writes FAQs. They need no reading, so they answer as soon as they are saved; their vectors follow."""

from collections.abc import Sequence
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.knowledge.chunks import inherit_vectors, insert_chunks, new_chunk
from apps.knowledge.ingestion import queue
from apps.knowledge.language.terms import phrase_key
from apps.knowledge.models import MAX_TITLE_CHARS, Chunk, Faq, fingerprint
from apps.knowledge.problems import refusing
from apps.knowledge.revisions import Publication, publishing
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes

MAX_PHRASINGS = 200
MAX_ANSWER_CHARS = 8000


def key_of(tenant_id: UUID, phrase: str) -> int | None:
    """Equal for two phrasings that differ only in case, width, script, spaces or punctuation."""
    return fingerprint(tenant_id, key) if (key := phrase_key(phrase)) else None


def save_faq(actor: Actor, faq: Faq, changes: Changes) -> Faq:
    """`changes` names the question `title`."""
    with publishing(actor.tenant_id) as publication:
        if not faq._state.adding:
            audit.lock(faq)
        changes = checked(faq, changes)
        twins = Faq.objects.for_tenant(actor.tenant_id).exclude(pk=faq.pk)
        collection_id = changes.get("collection_id", faq.collection_id)
        moves = (changes["question_key"], collection_id) != (faq.question_key, faq.collection_id)
        if moves and twins.filter(question_key=changes["question_key"], collection_id=collection_id).exists():
            raise ValidationError({"question": _("Another FAQ in this collection has the same question.")})
        audit.save(actor, faq, changes)
        publish_faqs(publication, [faq])
        faq.save()
    return faq


def checked(faq: Faq, changes: Changes) -> Changes:
    """The changes, with what follows from them."""
    question, answer = changes.get("title", faq.title).strip(), changes.get("answer", faq.answer).strip()
    question_key = key_of(faq.tenant_id, question)
    phrasings = list(dict.fromkeys(filter(None, map(str.strip, changes.get("phrasings", faq.phrasings)))))
    length = _("Use 1 to %(limit)d characters.")
    if not 0 < len(question) <= MAX_TITLE_CHARS:
        raise ValidationError({"question": length % {"limit": MAX_TITLE_CHARS}})
    if question_key is None:
        raise ValidationError({"question": _("The question needs at least one word or number.")})
    if not 0 < len(answer) <= MAX_ANSWER_CHARS:
        raise ValidationError({"answer": length % {"limit": MAX_ANSWER_CHARS}})
    if len(phrasings) > MAX_PHRASINGS or any(len(phrase) > MAX_TITLE_CHARS for phrase in phrasings):
        message = _("Give at most %(count)d phrasings, of at most %(limit)d characters each.")
        raise ValidationError({"phrasings": message % {"count": MAX_PHRASINGS, "limit": MAX_TITLE_CHARS}})
    cleaned = {"title": question, "answer": answer, "phrasings": phrasings, "question_key": question_key}
    return {**changes, **cleaned, "kind": Faq.Kind.FAQ}


def publish_faqs(publication: Publication, faqs: Sequence[Faq]) -> None:
    """Gives each one chunk for the whole and one for each phrasing. The caller saves the FAQs."""
    tenant_id, chunks = faqs[0].tenant_id, []
    for faq in faqs:
        phrases = [faq.title, *faq.phrasings]
        chunks.append(new_chunk(faq, faq.version, 0, f"{faq.title}\n{faq.answer}"))
        chunks += (new_chunk(faq, faq.version, n, text, key_of(tenant_id, text)) for n, text in enumerate(phrases, 1))
        with refusing("question"):
            publication.recount(faq, 1 + len(phrases))
        publication.stamp(faq, content=True)
        faq.embedded_with, faq.updated_at = "", timezone.now()
    inherit_vectors(tenant_id, chunks)
    Chunk.objects.for_tenant(tenant_id).filter(source_id__in=[faq.id for faq in faqs]).delete()
    insert_chunks(chunks)
    queue.add_embedding(tenant_id)
