"""Deleting a tenant. It is suspended at once, and a worker removes the rest in steps that are safe to repeat."""

import shutil
import time
from collections.abc import Iterator
from datetime import timedelta
from graphlib import TopologicalSorter
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.db import models, transaction
from django.utils import timezone

from apps.agents.models import DailyUsage, LedgerEntry
from apps.knowledge.models import Job
from apps.tenants.actions import update_tenant
from apps.tenants.audit import Actor
from apps.tenants.models import Membership, Tenant, User
from apps.tenants.operations import TenantDeletion

BATCH_ROWS = 500
_KEPT = (LedgerEntry, DailyUsage)
_LEASE = timedelta(minutes=1)


@transaction.atomic
def delete_tenant(actor: Actor) -> None:
    tenant = update_tenant(actor, {"suspended": True})
    TenantDeletion.objects.get_or_create(id=tenant.id, defaults={"name": tenant.name, "ordered_by": actor.name})


def erase_due() -> None:
    """Takes each deletion that no worker holds. One whose worker died is due again when its lease ends."""
    for deletion in TenantDeletion.objects.filter(due_at__lte=timezone.now()):
        row = TenantDeletion.objects.filter(pk=deletion.pk)
        if not row.filter(due_at=deletion.due_at).update(due_at=timezone.now() + _LEASE):
            continue
        # Turns that were under way still have tokens to book, and need the tenant's row for it.
        quiet_at = deletion.ordered_at + timedelta(seconds=settings.TURN_TIMEOUT)
        is_last_pass = quiet_at <= timezone.now()
        for _step in _erase_contents(deletion.id):
            row.update(due_at=timezone.now() + _LEASE)
        if is_last_pass:
            Tenant.objects.filter(pk=deletion.id).delete()
        row.update(due_at=None if is_last_pass else quiet_at)


def _erase_contents(tenant_id: UUID) -> Iterator[None]:
    yield from _erase_rows(Job, tenant_id)  # first, so that workers stop adding chunks
    for membership in Membership.objects.for_tenant(tenant_id):
        with transaction.atomic():
            membership.delete()
            User.objects.filter(pk=membership.user_id, memberships=None, is_staff=False).delete()
        yield
    for model in _tenant_tables():
        yield from _erase_rows(model, tenant_id)
    uploads = settings.MEDIA_ROOT / str(tenant_id)
    if uploads.exists():
        shutil.rmtree(uploads)
    for index in settings.INDEX_DIR.glob(f"*/{tenant_id}.*"):
        shutil.rmtree(index, ignore_errors=True)  # a server may have it open


def _tenant_tables() -> list[type[models.Model]]:
    """Each comes before those that it refers to, so that no delete cascades into a long one."""
    targets = {
        model: {
            field.related_model._meta.concrete_model
            for field in model._meta.concrete_fields
            if isinstance(field, models.ForeignKey) and field.related_model is not model
        }
        for model in apps.get_models()
        if not model._meta.proxy
        and model not in _KEPT
        and any(field.attname == "tenant_id" for field in model._meta.concrete_fields)
    }
    return [model for model in reversed([*TopologicalSorter(targets).static_order()]) if model in targets]


def _erase_rows(model: type[models.Model], tenant_id: UUID) -> Iterator[None]:
    """A batch is found outside the write lock, and deleted by its ids."""
    remaining = rows = model._base_manager.filter(tenant_id=tenant_id)
    # Chunks have no index by tenant. Going on from the last id reads their table once, not once a batch.
    is_numbered = isinstance(model._meta.pk, models.IntegerField)
    order = ["pk"] if is_numbered else []
    while ids := list(remaining.order_by(*order).values_list("pk", flat=True)[:BATCH_ROWS]):
        started = time.monotonic()
        model._base_manager.filter(pk__in=ids).only("pk").delete()
        time.sleep(time.monotonic() - started)  # SQLite's writers do not queue, so leave them half the time
        if is_numbered:
            remaining = rows.filter(pk__gt=ids[-1])
        yield
