from functools import cache
from typing import Any, ClassVar, Self
from zoneinfo import available_timezones

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.common.ids import new_id
from apps.tenants import operations  # noqa: F401 (more models)
from apps.tenants.scoping import ScopedManager

timezone_names = cache(available_timezones)


def validate_timezone(name: str) -> None:
    if name not in timezone_names():
        raise ValidationError(_("Unknown time zone. Use a name such as Asia/Shanghai."))


def default_rate_limit() -> int:
    return settings.DEFAULT_RATE_LIMIT


class Identified(models.Model):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        abstract = True


class Tenant(Identified):
    name = models.CharField(_("name"), max_length=100)
    suspended = models.BooleanField(_("suspended"), default=False)
    timezone = models.CharField(_("time zone"), max_length=64, default="Asia/Shanghai", validators=[validate_timezone])
    rate_limit = models.PositiveIntegerField(
        _("turns a minute"), default=default_rate_limit, help_text=_("0 means no limit.")
    )
    monthly_token_quota = models.PositiveBigIntegerField(
        _("monthly token quota"),
        null=True,
        blank=True,
        help_text=_("Counts the platform's channels only. Empty means no limit."),
    )
    retention_days = models.PositiveSmallIntegerField(
        _("days to keep conversations"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(3650)],
        help_text=_("Older conversations are deleted for good; usage figures stay. Empty keeps them for ever."),
    )

    class Meta:
        verbose_name = _("tenant")
        verbose_name_plural = _("tenants")

    def __str__(self) -> str:
        return self.name


class User(AbstractUser):
    id = models.UUIDField(primary_key=True, default=new_id, editable=False)

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        constraints = [
            models.UniqueConstraint(
                Lower("email"),
                condition=~models.Q(email=""),
                name="one_user_per_email",
                violation_error_message=_("Another account has this e-mail address."),
            )
        ]

    @classmethod
    def with_email(cls, email: str) -> Self | None:
        return cls.objects.exclude(email="").filter(email__iexact=email).first()


class TenantOwned(Identified):
    """A row of one tenant. It is queried only with a scope, and refers only to that tenant's rows."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="%(class)ss", editable=False)

    objects: ClassVar[ScopedManager[Self]] = ScopedManager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        self._check_references()
        super().save(*args, **kwargs)

    def _check_references(self) -> None:
        for field in self._meta.concrete_fields:
            if not isinstance(field, models.ForeignKey):
                continue
            target, target_id = field.related_model, getattr(self, field.attname)
            if target_id is None or not issubclass(target, TenantOwned):
                continue
            if not target.objects.for_tenant(self.tenant_id).filter(pk=target_id).exists():
                raise ValidationError({field.attname: _("There is nothing with this id.")})


class Membership(TenantOwned):
    class Role(models.TextChoices):
        OWNER = "owner", _("owner")
        EDITOR = "editor", _("editor")
        VIEWER = "viewer", _("viewer")

    MEANINGS: ClassVar[dict[str, Any]] = {
        Role.OWNER: _("Edits everything, and manages members, settings, API keys and your own channel."),
        Role.EDITOR: _("Edits knowledge, Apps, personas, robots and cards."),
        Role.VIEWER: _("Reads, and changes nothing. Phone and ID numbers in conversations are masked."),
    }

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships", verbose_name=_("user"))
    role = models.CharField(_("role"), max_length=10, choices=Role)

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership_per_user")]

    def __str__(self) -> str:
        return str(self.user)


class Invitation(TenantOwned):
    name = models.CharField(_("name"), max_length=100)
    role = models.CharField(_("role"), max_length=10, choices=Membership.Role)
    maker = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")

    def __str__(self) -> str:
        return self.name


class AuditEntry(TenantOwned):
    """Who changed what. It names the fields and never holds their values."""

    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=50)
    target_id = models.UUIDField()
    target = models.CharField(max_length=200)
    changed = models.JSONField(default=list)
    request_id = models.CharField(max_length=32, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "id"], name="audit_by_tenant"),
            models.Index(fields=["tenant", "actor", "action"], name="audit_filters"),
        ]
