"""What staff do to users' accounts. Each tenant of the user finds it in its audit log."""

from django.db import transaction

from apps.tenants import audit
from apps.tenants.audit import Actor, Changes
from apps.tenants.models import User
from apps.tenants.passwords import reset_path


@transaction.atomic
def update_user(actor_name: str, user: User, changes: Changes) -> None:
    if changes:
        User.objects.filter(pk=user.pk).update(**changes)
        _record(actor_name, user, "user.update", sorted(changes))


def issue_reset_path(actor_name: str, user: User) -> str:
    _record(actor_name, user, "user.reset_link", [])
    return reset_path(user)


def _record(actor_name: str, user: User, action: str, changed: list[str]) -> None:
    for membership in user.memberships.all():
        audit.log(Actor(membership.tenant_id, actor_name), action, user.pk, user.get_username(), changed)
