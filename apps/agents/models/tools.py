"""A tenant's own HTTP endpoints, which its agent may call."""

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.common.encryption import EncryptedField
from apps.tenants.models import TenantOwned

_NAME = RegexValidator(
    r"\A[A-Za-z][A-Za-z0-9_]*\Z", _("Start with a letter, and use only English letters, digits and underscores.")
)


class BusinessTool(TenantOwned):
    class Method(models.TextChoices):
        GET = "GET", "GET"
        POST = "POST", "POST"

    name = models.CharField(_("name"), max_length=64, validators=[_NAME])
    description = models.CharField(_("when to use it"), max_length=1000)
    method = models.CharField(_("method"), max_length=4, choices=Method, default=Method.POST)
    url = models.CharField(_("URL"), max_length=1000)
    parameters = models.JSONField(_("parameters"), default=list, blank=True)
    headers = EncryptedField(_("Request headers"), editable=False)  # a JSON object
    header_names = models.JSONField(_("header names"), default=list, blank=True, editable=False)
    signing_secret = EncryptedField(_("signing secret"), editable=False)
    personal_data = models.BooleanField(_("returns personal data"), default=True)
    side_effects = models.BooleanField(_("has side effects"), default=False)
    enabled = models.BooleanField(_("enabled"), default=True)

    class Meta:
        verbose_name = _("business tool")
        verbose_name_plural = _("business tools")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="tool_names_differ")]

    def __str__(self) -> str:
        return self.name
