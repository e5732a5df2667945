"""What a tenant has still to set up, and what is going wrong now."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.agents.ledger import platform_tokens_this_month
from apps.agents.models import ApiKey, Turn
from apps.insights import troubles
from apps.insights.causes import CHANNEL_FAILURES, in_words
from apps.knowledge.models import Source
from apps.knowledge.status import status_of
from apps.providers.channels import offered_models
from apps.qiyu.models import Call, Connection, HandOff, Robot
from apps.tenants.models import Tenant

_QUOTA_WARNING_PERCENT = 80


@dataclass(frozen=True, slots=True)
class Item:
    text: str
    action: str
    page: str  # the console's name for the URL where it is mended
    query: str = ""
    tone: str = "warn"


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    hint: str
    links: dict[str, str]  # words by page
    done: bool


@dataclass(frozen=True, slots=True)
class Quota:
    used: int
    limit: int | None

    @classmethod
    def of(cls, tenant: Tenant) -> "Quota":
        return cls(int(platform_tokens_this_month(tenant.id, tenant.timezone)), tenant.monthly_token_quota)

    @property
    def percent(self) -> int:
        if self.limit is None:
            return 0
        return 100 if self.used >= self.limit else 100 * self.used // self.limit

    @property
    def tone(self) -> str:
        return "bad" if self.percent == 100 else "warn" if self.percent >= _QUOTA_WARNING_PERCENT else "good"


def first_steps(tenant_id: UUID) -> list[Step]:
    return [
        Step(
            _("Connect a model"),
            _("Use the platform's model, or your own account with a provider."),
            {"channel": _("Own channel")},
            bool(offered_models(tenant_id)),
        ),
        Step(
            _("Add knowledge"),
            _("Upload the documents and FAQs that answers should come from."),
            {"knowledge_document_changelist": _("Documents"), "knowledge_faq_changelist": _("FAQs")},
            Source.objects.for_tenant(tenant_id).exists(),
        ),
        Step(
            _("Try a question"),
            _("Ask what a customer would ask, and see what the answer cites."),
            {"playground": _("Playground")},
            Turn.objects.for_tenant(tenant_id).order_by("-id").values("id").first() is not None,
        ),
        Step(
            _("Go live"),
            _("Connect Qiyu, or issue a key for your own site."),
            {"qiyu_connection_changelist": _("Qiyu"), "agents_apikey_changelist": _("API keys")},
            ApiKey.objects.for_tenant(tenant_id).exists() or Connection.objects.for_tenant(tenant_id).exists(),
        ),
    ]


def needing_attention(tenant_id: UUID, quota: Quota) -> list[Item]:
    since = timezone.now() - troubles.RECENT
    items = [*_channels(tenant_id), *_quota(quota), *_qiyu(tenant_id, since), *_knowledge(tenant_id)]
    return sorted(items, key=lambda item: item.tone != "bad")


def fallback_in_words(reason: str) -> str:
    text = _("Your own channel is failing, so questions go to the platform's and use its quota.")
    return f"{text} {in_words(reason)}"


def quota_in_words(percent: int) -> str:
    text = _("%(percent)d%% of this month's token quota is used. Ask the operator for more, or use your own channel.")
    return text % {"percent": percent}


def _channels(tenant_id: UUID) -> Iterator[Item]:
    turns = troubles.recent_turns(tenant_id)
    if failed := troubles.troubled(turns, lambda turn: turn.failure in CHANNEL_FAILURES):
        cause = in_words(failed[0].failure)
        if failed[0].channel == "byo":
            text = _("Your own channel is failing.")
            yield Item(f"{text} {cause}", _("Check the channel"), "channel", tone="bad")
        else:
            text = _("The platform channel is failing. Tell the operator if it goes on.")
            yield Item(f"{text} {cause}", _("See the failures"), "conversations", "?outcome=failed", "bad")
    if fell_back := troubles.fallen_back(turns):
        yield Item(fallback_in_words(fell_back[0].fallback_reason), _("Check the channel"), "channel")


def _quota(quota: Quota) -> Iterator[Item]:
    if quota.tone != "good" and quota.limit:  # a quota of 0 is the operator's choice, not news
        yield Item(quota_in_words(quota.percent), _("Own channel"), "channel", tone=quota.tone)


def _knowledge(tenant_id: UUID) -> Iterator[Item]:
    documents = Source.objects.for_tenant(tenant_id).filter(kind=Source.Kind.DOCUMENT)
    if failed := documents.filter(status=Source.Status.FAILED).count():
        text = _("Documents that could not be read: %(count)d.") % {"count": failed}
        yield Item(text, _("See why"), "knowledge_document_changelist", "?status__exact=failed")
    status = status_of(tenant_id)
    if status.embedding_model and status.embedding_problem:
        yield Item(status.embedding_problem, _("Documents"), "knowledge_document_changelist")


def _qiyu(tenant_id: UUID, since: datetime) -> Iterator[Item]:
    calls = Call.objects.for_tenant(tenant_id).filter(created_at__gte=since)
    for refused in troubles.refusals(calls):
        if refused.is_current:
            text = _("The latest call from Qiyu to “%(name)s” was refused.") % {"name": refused.name}
            yield Item(text, _("See why"), "qiyu_connection_changelist", tone="bad")
    mapped = Robot.objects.for_tenant(tenant_id).filter(
        connection_id=OuterRef("connection_id"), robot_id=OuterRef("robot_id"), app__isnull=False
    )
    unmapped = calls.filter(~Exists(mapped), outcome=HandOff.Reason.UNMAPPED).values_list("robot_id", flat=True)
    if robots := ", ".join(map(str, unmapped.distinct().order_by("robot_id")[:10])):
        text = _("These Qiyu robots have no App, so their visitors all go to a person: %(robots)s.")
        yield Item(text % {"robots": robots}, _("Set up robots"), "qiyu_robot_changelist", tone="bad")
