"""The staff home page: whether the worker, the queue and the embedder are well, and the platform's totals."""

from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from apps.insights.admin.usage import SUMS, this_month, usage_in
from apps.insights.workload import workload
from apps.knowledge.ingestion.vectors import awaiting_vectors
from apps.knowledge.models import KnowledgeState, Source
from apps.knowledge.problems import explain_embedder
from apps.providers.channels import platform_channels
from apps.tenants.models import Tenant
from apps.tenants.operations import TenantDeletion
from apps.tenants.site.staff_rows import staff_site


def _embedder() -> dict[str, object]:
    if not settings.EMBEDDING_MODEL:
        return {"problem": explain_embedder("off")}
    waiting = awaiting_vectors(Source.objects.across_tenants())
    states = KnowledgeState.objects.across_tenants().filter(tenant_id__in=waiting.values("tenant_id"))
    trouble = states.exclude(embedding_trouble="").values_list("embedding_trouble", flat=True).first()
    return {"model": settings.EMBEDDING_MODEL, "waiting": waiting.count(), "problem": explain_embedder(trouble or "")}


def home(request: HttpRequest) -> HttpResponse:
    return staff_site.render(
        request,
        "staff/home.html",
        _("Home"),
        **workload(),
        deletions=TenantDeletion.objects.filter(due_at__isnull=False).count(),
        embedder=_embedder(),
        has_channel=bool(platform_channels()),
        tenants=Tenant.objects.aggregate(all=Count("pk"), stopped=Count("pk", filter=Q(suspended=True))),
        tokens=usage_in(this_month()).aggregate(**SUMS),
    )


staff_site.add_page("", "index", home)
