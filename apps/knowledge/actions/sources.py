"""Writes that documents and FAQs share, and those to collections."""

from collections.abc import Iterable
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.knowledge import contents
from apps.knowledge.chunks import remove_dead_chunks
from apps.knowledge.ingestion import queue
from apps.knowledge.models import Collection, Job, Source, Tombstone
from apps.knowledge.revisions import publishing
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes


def delete_source(actor: Actor, source: Source) -> None:
    """It stops answering with this transaction. A worker removes what is left of a large one's chunks."""
    with publishing(actor.tenant_id) as publication:
        audit.lock(source)
        source_id, stored_as = source.id, source.stored_as
        publication.recount(source, 0)
        Tombstone(id=source_id, tenant_id=actor.tenant_id, revision=publication.stamp_others()).save()
        audit.delete(actor, source)
        queue.cancel(actor.tenant_id, source_id)
        if remove_dead_chunks(actor.tenant_id, source_id):
            queue.add(actor.tenant_id, Job.Kind.TIDY, source_id)
        transaction.on_commit(lambda: contents.discard(stored_as), robust=True)


def save_collection(actor: Actor, collection: Collection, changes: Changes) -> Collection:
    with publishing(actor.tenant_id):
        others = Collection.objects.for_tenant(actor.tenant_id).exclude(pk=collection.pk)
        if "name" in changes and others.filter(name=changes["name"]).exists():
            raise ValidationError({"name": _("You already have one with this name.")})
        return audit.save(actor, collection, changes)


def delete_collection(actor: Actor, collection: Collection) -> None:
    """Its documents and FAQs stay, in no collection. Apps that had chosen it no longer find them."""
    with publishing(actor.tenant_id) as publication:
        collection.sources.update(collection=None, revision=publication.stamp_others())
        audit.delete(actor, collection)


def check_collections(tenant_id: UUID, ids: Iterable[UUID] | None) -> frozenset[UUID] | None:
    chosen = None if ids is None else frozenset(ids)
    if chosen and Collection.objects.for_tenant(tenant_id).filter(pk__in=chosen).count() != len(chosen):
        raise ValidationError({"collection_ids": _("There is nothing with this id.")})
    return chosen
