from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from apps.providers.models import ChannelFields, TenantChannel, key_fields
from apps.tenants import audit
from apps.tenants.audit import Actor, Changes


@transaction.atomic
def set_channel(actor: Actor, changes: Changes) -> TenantChannel:
    """Creates or replaces the tenant's own channel. `changes` holds `base_url`, and `api_key` as plain text or not."""
    audit.lock_tenant(actor)
    channel = TenantChannel.objects.for_tenant(actor.tenant_id).first() or TenantChannel(tenant_id=actor.tenant_id)
    changes = dict(changes)
    changes |= key_changes(channel, changes["base_url"], changes.pop("api_key", None))
    return audit.save(actor, channel, changes)


def delete_channel(actor: Actor) -> None:
    audit.delete(actor, TenantChannel.objects.for_tenant(actor.tenant_id).get())


def key_changes(channel: ChannelFields, base_url: str, api_key: str | None) -> Changes:
    if api_key is not None:
        return key_fields(api_key)
    if not channel.keeps_key_for(base_url):
        raise ValidationError({"api_key": _("Enter the key. A stored one is kept only while the host stays the same.")})
    return {}
