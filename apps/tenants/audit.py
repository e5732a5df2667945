"""The steps that every action shares: check, write and audit in one transaction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db import models, transaction

from apps.common.logs import request_id
from apps.tenants.models import AuditEntry, Tenant, TenantOwned

Row = TypeVar("Row", bound=Tenant | TenantOwned)
Changes = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Actor:
    """Who acts, and in which tenant."""

    tenant_id: UUID
    name: str


@transaction.atomic
def save(actor: Actor, row: Row, changes: Changes, verb: str = "") -> Row:
    _require_own(actor, row)
    is_new = row._state.adding
    if not is_new:
        lock(row)
    changed = sorted(name for name, value in changes.items() if is_new or getattr(row, name) != value)
    for name in changed:
        setattr(row, name, changes[name])
    # Django would look references up among all tenants; TenantOwned.save checks them within the one.
    row.clean_fields(exclude=[field.name for field in row._meta.concrete_fields if field.is_relation])
    row.clean()
    if is_new or changed:
        row.save()
        record(actor, verb or ("create" if is_new else "update"), row, changed)
    return row


@transaction.atomic
def delete(actor: Actor, row: TenantOwned) -> None:
    _require_own(actor, row)
    record(actor, "delete", row)
    row.delete()


def lock(row: models.Model) -> None:
    """Reads the row afresh and holds it, so that an edit never undoes another that it has not seen."""
    row.refresh_from_db(from_queryset=type(row)._base_manager.select_for_update(no_key=True))


def lock_tenant(actor: Actor) -> None:
    """For a check that spans rows, such as a unique name, or where there may be no row yet to lock."""
    Tenant.objects.select_for_update(no_key=True).get(pk=actor.tenant_id)


def record(actor: Actor, verb: str, row: Tenant | TenantOwned, changed: list[str] | None = None) -> None:
    log(actor, f"{row._meta.model_name}.{verb}", row.pk, str(row), changed)


def log(actor: Actor, action: str, target_id: UUID, target: str, changed: list[str] | None = None) -> None:
    AuditEntry(
        tenant_id=actor.tenant_id,
        actor=actor.name[:200],
        action=action,
        target_id=target_id,
        target=target[:200],
        changed=changed or [],
        request_id=request_id.get(),
    ).save()


def _require_own(actor: Actor, row: Tenant | TenantOwned) -> None:
    if (row.pk if isinstance(row, Tenant) else row.tenant_id) != actor.tenant_id:
        raise PermissionDenied("the row belongs to another tenant")
