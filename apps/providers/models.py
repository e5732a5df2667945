import re
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models as db
from django.utils.translation import gettext_lazy as _

from apps.common.addresses import parse_http_url, validate_tenant_url
from apps.common.encryption import EncryptedField, Secret
from apps.common.errors import about
from apps.providers.dialects import DIALECTS, guess_dialect
from apps.tenants.models import Identified, Tenant, TenantOwned

MAX_MODELS = 100


def dialect_choices() -> list[tuple[str, str]]:
    return [(name, dialect.label) for name, dialect in DIALECTS.items()]


def validate_base_url(text: str) -> None:
    parse_http_url(text)
    if "?" in text or "#" in text:
        raise ValidationError(_("The URL must not have a query or a fragment."))


def validate_model_names(names: Any) -> None:
    if len(names) > MAX_MODELS or not all(0 < len(name) <= 200 and name.isprintable() for name in names):
        raise ValidationError(_("List at most 100 models, each with a name of at most 200 characters."))


def key_fields(api_key: str) -> dict[str, Any]:
    """The stored form of a provider's key."""
    if not re.fullmatch(r"[!-~]{0,4096}", api_key):
        raise ValidationError({"api_key": _("The key has a space or a character that no key has. Copy it again.")})
    return {"api_key": Secret.of(api_key), "api_key_last4": api_key[-4:] if len(api_key) >= 8 else ""}


class ChannelFields(db.Model):
    base_url = db.CharField(_("base URL"), max_length=500, validators=[validate_base_url])
    api_key = EncryptedField(_("The provider's key"), editable=False)
    api_key_last4 = db.CharField(_("key ends in"), max_length=4, blank=True, editable=False)
    models = db.JSONField(_("models"), validators=[validate_model_names])
    text_only_models = db.JSONField(_("text-only models"), default=list, blank=True, validators=[validate_model_names])
    dialect = db.CharField(
        _("dialect"), max_length=20, choices=dialect_choices, blank=True, help_text=_("Empty: guessed from the URL.")
    )
    starts_in_reasoning = db.BooleanField(
        _("starts in reasoning"),
        default=False,
        help_text=_("For models that close their think block without opening it."),
    )

    class Meta:
        abstract = True

    def clean(self) -> None:
        self.dialect = self.dialect or guess_dialect(self.base_url)

    def keeps_key_for(self, base_url: str) -> bool:
        """A stored key goes only to the host that it was entered for."""
        return not self._state.adding and parse_http_url(self.base_url).origin() == parse_http_url(base_url).origin()


class PlatformChannel(ChannelFields, Identified):
    name = db.CharField(_("name"), max_length=100)
    enabled = db.BooleanField(_("enabled"), default=True)
    position = db.PositiveSmallIntegerField(
        _("order"), default=0, help_text=_("Lower goes first, after the channel set in the environment.")
    )

    class Meta:
        ordering = ["position", "id"]
        verbose_name = _("platform channel")
        verbose_name_plural = _("platform channels")

    def __str__(self) -> str:
        return self.name


class TenantChannel(ChannelFields, TenantOwned):
    tenant = db.OneToOneField(Tenant, db.CASCADE, related_name="channel", editable=False)
    fallback = db.BooleanField(_("Use the platform's channel when this one fails"), default=True)

    def __str__(self) -> str:
        return parse_http_url(self.base_url).host or ""

    def clean(self) -> None:
        super().clean()
        with about("base_url"):
            validate_tenant_url(self.base_url)
