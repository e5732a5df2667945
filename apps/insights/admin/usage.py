"""Every tenant's usage by month, from the ledger's daily sums."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.core.paginator import Paginator
from django.db.models import F, Min, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.agents.ledger import COUNTS
from apps.agents.models import DailyUsage, Payer
from apps.common.spreadsheets import spreadsheet_response
from apps.tenants.models import Tenant
from apps.tenants.operations import TenantDeletion
from apps.tenants.site.staff_rows import staff_site

_PAYERS = {Payer.PLATFORM: _("Platform channel"), Payer.TENANT: _("Own channel")}
_TOKENS = F("input_tokens") + F("output_tokens")
SUMS = {
    "requests": Sum("calls", default=0),
    **{f"platform_{name}": Sum(name, filter=Q(payer=Payer.PLATFORM), default=0) for name in COUNTS},
    "platform": Sum(_TOKENS, filter=Q(payer=Payer.PLATFORM), default=0),
    "own": Sum(_TOKENS, filter=Q(payer=Payer.TENANT), default=0),
}


def this_month() -> date:
    return timezone.localdate(timezone=timezone.get_default_timezone()).replace(day=1)


def usage_in(month: date) -> QuerySet[DailyUsage]:
    following = (month + timedelta(days=32)).replace(day=1)
    return DailyUsage.objects.across_tenants().filter(day__gte=month, day__lt=following)


def _months() -> Iterator[date]:
    """From this one back to the first on the books."""
    month = this_month()
    first = DailyUsage.objects.across_tenants().aggregate(day=Min("day"))["day"] or month
    yield month
    while month > first:
        yield (month := (month - timedelta(days=1)).replace(day=1))


def _names() -> dict[UUID, str]:
    deleted = TenantDeletion.objects.values_list("id", "name")
    return dict(Tenant.objects.values_list("id", "name")) | {
        tenant_id: _("%(name)s (deleted)") % {"name": name} for tenant_id, name in deleted
    }


def _exported(month: date) -> Iterator[list[Any]]:
    names, groups = _names(), ("tenant_id", "payer", "model")
    sums = usage_in(month).values_list(*groups).annotate(*(Sum(name) for name in ("calls", *COUNTS))).order_by(*groups)
    for tenant_id, payer, *rest in sums:
        yield [f"{month:%Y-%m}", names.get(tenant_id), tenant_id, _PAYERS[payer], *rest]


class _Choice(forms.Form):
    month = forms.DateField(input_formats=["%Y-%m"], required=False)
    export = forms.ChoiceField(choices=[("xlsx", "xlsx"), ("csv", "csv")], required=False)


def usage(request: HttpRequest) -> HttpResponseBase:
    choice, months = _Choice(request.GET), list(_months())
    is_understood = choice.is_valid()
    month = choice.cleaned_data.get("month") or months[0]
    if not is_understood or month not in months:
        problem = _("There is no such month or format. Choose a month from the list.")
        return staff_site.render(request, "staff/usage.html", _("Usage"), months=months, problem=problem)
    if kind := choice.cleaned_data["export"]:
        header = [_("Month"), _("tenant"), _("Tenant id"), _("Channel"), _("Model"), _("Model calls")]
        header += [_("Input tokens"), _("Of which cached"), _("Output tokens")]
        return spreadsheet_response(kind, f"usage-{month:%Y-%m}", [str(name) for name in header], _exported(month))
    by_tenant = usage_in(month).values("tenant_id").annotate(**SUMS).order_by(F("platform").desc(), "tenant_id")
    page, names = Paginator(by_tenant, 100).get_page(request.GET.get("page")), _names()
    rows = [{**row, "name": names.get(row["tenant_id"], row["tenant_id"])} for row in page]
    context = {"months": months, "month": month, "page": page, "rows": rows, "total": usage_in(month).aggregate(**SUMS)}
    return staff_site.render(request, "staff/usage.html", _("Usage"), **context)


staff_site.add_page("usage/", "usage", usage)
