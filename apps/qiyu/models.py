import secrets
from typing import ClassVar, Self

from django.core.validators import MaxValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.agents.models import App, BusinessTool
from apps.common.encryption import EncryptedField
from apps.knowledge.models import Faq
from apps.tenants.models import Tenant, TenantOwned
from apps.tenants.scoping import ScopedManager

TRANSFER_MESSAGE = "正在为您转接人工客服，请稍候。"
AFTER_HOURS_MESSAGE = "现在不在人工客服的工作时间。请留下您的问题和联系方式，我们上班后会尽快回复。"


def new_token() -> str:
    return secrets.token_hex(20)


class Connection(TenantOwned):
    """One 七鱼 account."""

    name = models.CharField(_("name"), max_length=100)
    token = models.CharField(max_length=40, unique=True, default=new_token, editable=False)
    app_key = models.CharField("App Key", max_length=100, blank=True)
    app_secret = EncryptedField("App Secret", editable=False)
    trusts_visitor_ids = models.BooleanField(_("our visitor ids cannot be guessed"), default=False)

    class Meta:
        verbose_name = _("Qiyu connection")
        verbose_name_plural = _("Qiyu connections")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"/qiyu/{self.token}"


class Robot(TenantOwned):
    class Format(models.TextChoices):
        PLAIN = "plain", _("plain text")
        HTML = "html", "HTML"
        MARKDOWN = "markdown", "Markdown"

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="robots", verbose_name=_("connection"))
    robot_id = models.PositiveBigIntegerField(_("robot ID"))
    # A robot whose App is deleted hands off. It never falls back to the tenant's wider settings.
    app = models.ForeignKey(App, models.SET_NULL, null=True, related_name="robots", verbose_name=_("App"))
    enabled = models.BooleanField(_("enabled"), default=True)
    format = models.CharField(_("answer format"), max_length=10, choices=Format, default=Format.PLAIN)
    group_id = models.PositiveBigIntegerField(_("default group"), default=0)
    transfer_message = models.CharField(_("hand-off message"), max_length=500, default=TRANSFER_MESSAGE)
    groups = models.JSONField(_("named groups"), default=list, blank=True)
    default_keywords = models.BooleanField(_("built-in hand-off keywords"), default=True)
    rules = models.JSONField(_("keyword rules"), default=list, blank=True)
    miss_limit = models.PositiveSmallIntegerField(
        _("hand off after misses in a row"), default=0, validators=[MaxValueValidator(10)]
    )
    hours = models.JSONField(_("working hours"), default=list, blank=True)
    after_hours_message = models.CharField(_("after-hours message"), max_length=500, default=AFTER_HOURS_MESSAGE)
    transfer_after_hours = models.BooleanField(_("hand off outside working hours too"), default=False)

    class Meta:
        verbose_name = _("robot")
        verbose_name_plural = _("robots")
        constraints = [models.UniqueConstraint(fields=["connection", "robot_id"], name="one_mapping_per_robot")]

    def __str__(self) -> str:
        return str(self.robot_id)


class Card(TenantOwned):
    name = models.CharField(_("name"), max_length=50)
    description = models.CharField(_("when to send it"), max_length=300, blank=True)  # blank: never by the model
    content = models.JSONField(_("content"))

    class Meta:
        verbose_name = _("card")
        verbose_name_plural = _("cards")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="card_names_differ")]

    def __str__(self) -> str:
        return self.name


class FaqCard(TenantOwned):
    faq = models.OneToOneField(Faq, models.CASCADE, related_name="card_link", verbose_name=_("FAQ"))
    card = models.ForeignKey(Card, models.CASCADE, related_name="faq_links", verbose_name=_("card"))

    class Meta:
        verbose_name = _("FAQ's card")
        verbose_name_plural = _("FAQs' cards")

    def __str__(self) -> str:
        return str(self.faq)


class ToolCard(TenantOwned):
    """How a business tool's reply becomes cards."""

    tool = models.ForeignKey(BusinessTool, models.CASCADE, related_name="cards", verbose_name=_("business tool"))
    mapping = models.JSONField(_("mapping"))

    class Meta:
        verbose_name = _("tool's card")
        verbose_name_plural = _("tools' cards")

    def __str__(self) -> str:
        return str(self.tool)


class HandOff(TenantOwned):
    """Its id is its turn's."""

    class Reason(models.TextChoices):
        KEYWORD = "keyword", _("keyword rule")
        MODEL = "model", _("the model's decision")
        MISSES = "misses", _("repeated misses")
        FAILURE = "failure", _("failure")
        LIMIT = "limit", _("limit reached")
        PAUSED = "paused", _("robot paused")
        UNMAPPED = "unmapped", _("robot not set up")

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="handoffs", db_index=False, editable=False)
    conversation_id = models.UUIDField()
    app_id = models.UUIDField(null=True)
    robot_id = models.BigIntegerField()
    reason = models.CharField(max_length=10, choices=Reason)
    detail = models.CharField(max_length=300, blank=True)
    group_id = models.BigIntegerField()
    after_hours = models.BooleanField()  # the visitor got the after-hours message instead
    is_test = models.BooleanField()

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "is_test", "reason", "created_at", "app_id"], name="handoffs_by_reason"),
            models.Index(fields=["tenant", "id"], name="handoffs_by_tenant"),
            models.Index(fields=["conversation_id", "tenant"], name="handoffs_by_conversation"),
        ]


class Call(TenantOwned):
    """A recent call to a connection, and what came of it. It holds no message text."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="calls", db_index=False)
    refused = models.BooleanField()
    outcome = models.CharField(max_length=20)
    details = models.JSONField(default=dict)
    header_names = models.JSONField(default=list)
    robot_id = models.BigIntegerField(null=True)
    turn_id = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["connection", "refused", "id"], name="calls_by_connection")]


class UsedSignature(models.Model):
    """Of every tenant, since two connections may share a 七鱼 account and so its signatures."""

    id = models.UUIDField(primary_key=True)
    body_digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)


class SeenQuestion(models.Model):
    """What a `questionUid` was answered with, for when 七鱼 sends it again."""

    id = models.UUIDField(primary_key=True)
    tenant_id = models.UUIDField()
    conversation_id = models.UUIDField()
    messages = models.TextField(blank=True)  # JSON, so that they go out again to the byte; blank while under way
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects: ClassVar[ScopedManager[Self]] = ScopedManager()
