"""Links by which people join a tenant. Each works once, and only its digest is stored."""

import hashlib
import secrets
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from apps.tenants import audit
from apps.tenants.actions import add_member, save_user
from apps.tenants.audit import Actor, Changes
from apps.tenants.models import Invitation, Membership, User
from apps.tenants.scoping import ScopedQuerySet

LIFETIME = timedelta(days=7)


@transaction.atomic
def invite(actor: Actor, maker: User, changes: Changes) -> str:
    """Returns the link's token, which cannot be read again."""
    audit.lock_tenant(actor)
    owner = Membership.objects.for_tenant(actor.tenant_id).filter(user=maker, role=Membership.Role.OWNER).first()
    if owner is None:
        raise PermissionDenied("only an owner invites")
    token = secrets.token_urlsafe(32)
    invitation = Invitation(
        tenant_id=actor.tenant_id, maker=owner, digest=_digest_of(token), expires_at=timezone.now() + LIFETIME
    )
    audit.save(actor, invitation, changes)
    return token


@transaction.atomic
def revoke(actor: Actor, invitation: Invitation) -> None:
    audit.lock_tenant(actor)
    audit.delete(actor, invitation)


def usable(invitations: ScopedQuerySet[Invitation]) -> ScopedQuerySet[Invitation]:
    return invitations.filter(
        expires_at__gt=timezone.now(),
        maker__role=Membership.Role.OWNER,
        maker__user__is_active=True,
        tenant__suspended=False,
    ).select_related("tenant", "maker__user")


def find(token: str) -> Invitation | None:
    return usable(Invitation.objects.across_tenants()).filter(digest=_digest_of(token)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> Membership:
    """A new user is saved only if they get in."""
    actor = Actor(invitation.tenant_id, user.username)
    audit.lock_tenant(actor)
    invitation = usable(Invitation.objects.for_tenant(actor.tenant_id)).get(pk=invitation.pk)
    if user._state.adding:
        save_user(user)
    membership = add_member(actor, user, invitation.role)
    audit.record(actor, "accept", invitation)
    invitation.delete()
    return membership


def _digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
