"""Every write to alert destinations."""

import re
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils.translation import gettext as _

from apps.common.addresses import validate_tenant_url
from apps.common.encryption import Secret
from apps.common.errors import about
from apps.insights.alerts.delivery import note_result
from apps.insights.alerts.sending import Kind, send
from apps.insights.alerts.wording import failure_in_words, trial_notice
from apps.insights.models import AlertDestination
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes
from apps.tenants.throttle import Throttle

MAX_DESTINATIONS = 10
MAX_URL_CHARS = 1000

_TRIALS = Throttle("alert-trial", attempts=20, minutes=10)


@transaction.atomic
def save_destination(actor: Actor, destination: AlertDestination, changes: Changes) -> AlertDestination:
    """`changes` may hold `webhook_url` and `signing_secret` as plain text."""
    audit.lock_tenant(actor)
    if not destination._state.adding:
        audit.lock(destination)
    elif AlertDestination.objects.for_tenant(actor.tenant_id).count() >= MAX_DESTINATIONS:
        raise ValidationError(_("You have reached the limit of %(limit)d.") % {"limit": MAX_DESTINATIONS})
    kind = changes.get("kind", destination.kind)
    address = _mailbox(destination, changes) if kind == Kind.EMAIL else _robot(destination, kind, changes)
    if any(getattr(destination, name) != value for name, value in address.items()):
        note = AlertDestination.objects.for_tenant(actor.tenant_id).filter(pk=destination.pk)
        note.update(last_tried_at=None, last_failure="")  # that was another address's result
    return audit.save(actor, destination, {"name": changes.get("name", destination.name), "kind": kind, **address})


def delete_destination(actor: Actor, destination: AlertDestination) -> None:
    audit.delete(actor, destination)


def try_destination(actor: Actor, destination: AlertDestination) -> str:
    """Sends a test message. Returns what went wrong in words, or nothing."""
    _TRIALS.count(actor.tenant_id)
    audit.record(actor, "try", destination)
    notice = trial_notice(destination.tenant)
    connection.close()  # a slow robot must not hold one of the pool's connections
    failure = send(destination, notice)
    note_result(destination, failure)
    return failure_in_words(failure)


def _mailbox(destination: AlertDestination, changes: Changes) -> dict[str, Any]:
    if not settings.EMAIL_URL:
        raise ValidationError({"kind": failure_in_words("no_mail")})
    if not (email := changes.get("email", destination.email)):
        raise ValidationError({"email": _("This field is required.")})
    return {"email": email, "webhook_url": None, "signing_secret": None}


def _robot(destination: AlertDestination, kind: str, changes: Changes) -> dict[str, Any]:
    fields: dict[str, Any] = {"email": ""}
    if url := changes.get("webhook_url"):
        with about("webhook_url"):
            validate_tenant_url(url)
        fields |= {"webhook_url": Secret.of(url), "signing_secret": None}  # a secret belongs to one robot
    elif kind != destination.kind:
        raise ValidationError({"webhook_url": _("This field is required.")})
    if (secret := changes.get("signing_secret")) is not None:
        with about("signing_secret"):
            if secret and kind == Kind.WECOM:
                raise ValidationError(_("WeCom's robots have no signing secret. Leave it blank."))
            if not re.fullmatch(r"[!-~]{0,200}", secret):
                raise ValidationError(_("The key has a space or a character that no key has. Copy it again."))
        fields["signing_secret"] = Secret.of(secret) if secret else None
    return fields
