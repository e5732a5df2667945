import secrets
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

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


@transaction.atomic
def sign_up(user: User, name: str) -> Membership:
    """Saves a new user as the owner of a new tenant. Nobody has vouched for them, so its quota is finite."""
    save_user(user)
    tenant = Tenant()
    actor = Actor(tenant.id, user.username)
    audit.save(actor, tenant, {"name": name, "monthly_token_quota": settings.SIGN_UP_TOKEN_QUOTA})
    return add_member(actor, user, Membership.Role.OWNER)


def update_tenant(actor: Actor, changes: Changes) -> Tenant:
    return audit.save(actor, Tenant.objects.get(pk=actor.tenant_id), changes)


@transaction.atomic
def add_member(actor: Actor, user: User, role: str) -> Membership:
    if user.is_staff or user.is_superuser:
        raise ValidationError(_("A staff account cannot join a workspace. Use another account."))
    audit.lock_tenant(actor)
    if Membership.objects.for_tenant(actor.tenant_id).filter(user=user).exists():
        raise ValidationError(_("This account is already a member of the workspace."))
    return audit.save(actor, Membership(tenant_id=actor.tenant_id, user=user), {"role": role})


@transaction.atomic
def change_role(actor: Actor, membership: Membership, role: str) -> Membership:
    if role != Membership.Role.OWNER:
        _keep_an_owner(actor, membership)
        membership.invitations.all().delete()  # else they would revive with the role
    return audit.save(actor, membership, {"role": role})


@transaction.atomic
def remove_member(actor: Actor, membership: Membership) -> None:
    _keep_an_owner(actor, membership)
    audit.delete(actor, membership)


def _keep_an_owner(actor: Actor, leaving: Membership) -> None:
    audit.lock_tenant(actor)
    owners = Membership.objects.for_tenant(actor.tenant_id).filter(role=Membership.Role.OWNER, user__is_active=True)
    if list(owners) == [leaving]:
        raise ValidationError(_("A workspace needs an owner. Make someone else an owner first."))


def change_email(user: User, email: str) -> None:
    user.email = email
    user.validate_constraints()
    save_user(user, ["email"])


def save_user(user: User, fields: list[str] | None = None) -> None:
    try:
        with transaction.atomic():
            user.save(update_fields=fields)
    except IntegrityError:  # since the form was checked
        raise ValidationError(_("This user name or e-mail address has just been taken.")) from None


def create_login(username: str, *, staff: bool = False) -> Login:
    """A user with a generated password. A name that is taken gets a suffix."""
    if User.objects.filter(username=username).exists():
        username = f"{username}-{secrets.token_hex(3)}"
    password = secrets.token_urlsafe(15)
    return Login(User.objects.create_user(username, password=password, is_staff=staff, is_superuser=staff), password)
