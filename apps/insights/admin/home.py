"""The staff home page: whether the worker, the queue and the embedder are well, and the platform's totals."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.insights.admin.usage import SUMS, this_month, usage_in
from apps.knowledge.ingestion.vectors import awaiting_vectors
from apps.knowledge.models import Job, KnowledgeState, Source
from apps.knowledge.problems import explain_embedder
from apps.providers.channels import platform_channels
from apps.tenants.models import Tenant
from apps.tenants.operations import Heartbeat, TenantDeletion
from apps.tenants.site.staff_rows import staff_site

_SILENCE = timedelta(seconds=30)  # ten sweeps


def _embedder() -> dict[str, object]:
    if not settings.EMBEDDING_MODEL:
        return {"problem": explain_embedder("off")}
    waiting = awaiting_vectors(Source.objects.across_tenants())
    states = KnowledgeState.objects.across_tenants().filter(tenant_id__in=waiting.values("tenant_id"))
    trouble = states.exclude(embedding_trouble="").values_list("embedding_trouble", flat=True).first()
    return {"model": settings.EMBEDDING_MODEL, "waiting": waiting.count(), "problem": explain_embedder(trouble or "")}


def home(request: HttpRequest) -> HttpResponse:
    now = timezone.now()
    is_due = Q(due_at__lte=now)
    queue = Job.objects.across_tenants().aggregate(
        waiting=Count("pk", filter=is_due | Q(token=None)),
        running=Count("pk", filter=~is_due & Q(token__isnull=False)),
        oldest=Min("due_at", filter=is_due),
    )
    heartbeat = Heartbeat.objects.values_list("at", flat=True).first()
    return staff_site.render(
        request,
        "staff/home.html",
        _("Home"),
        heartbeat=heartbeat,
        # A worker whose threads are all busy does not sweep, but it renews its jobs' leases.
        worker_is_alive=queue["running"] or (heartbeat and now - heartbeat < _SILENCE),
        queue=queue,
        deletions=TenantDeletion.objects.filter(due_at__isnull=False).count(),
        embedder=_embedder(),
        has_channel=bool(platform_channels()),
        tenants=Tenant.objects.aggregate(all=Count("pk"), stopped=Count("pk", filter=Q(suspended=True))),
        tokens=usage_in(this_month()).aggregate(**SUMS),
    )


staff_site.add_page("", "index", home)
