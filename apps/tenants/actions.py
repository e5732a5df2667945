import secrets
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction
from django.utils.text import slugify

from apps.common.ids import new_id
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes
from apps.tenants.models import Membership, Tenant, User


@dataclass(frozen=True, slots=True)
class Login:
    user: User
    password: str = field(repr=False)


@transaction.atomic
def create_tenant(actor_name: str, changes: Changes, tenant_id: UUID | None = None) -> tuple[Tenant, Login]:
    """Makes a tenant and its first owner, whose password can be read only from the result."""
    tenant = Tenant(id=tenant_id or new_id())
    actor = Actor(tenant.id, actor_name)
    audit.save(actor, tenant, changes)
    owner = create_login(slugify(tenant.name)[:30] or "owner")
    add_member(actor, owner.user, Membership.Role.OWNER)
    return tenant, owner


def update_tenant(actor: Actor, changes: Changes) -> Tenant:
    return audit.save(actor, Tenant.objects.get(pk=actor.tenant_id), changes)


def add_member(actor: Actor, user: User, role: str) -> Membership:
    return audit.save(actor, Membership(tenant_id=actor.tenant_id, user=user), {"role": role})


def create_login(username: str, *, staff: bool = False) -> Login:
    """A user with a generated password. A name that is taken gets a suffix."""
    if User.objects.filter(username=username).exists():
        username = f"{username}-{secrets.token_hex(3)}"
    password = secrets.token_urlsafe(15)
    return Login(User.objects.create_user(username, password=password, is_staff=staff, is_superuser=staff), password)
