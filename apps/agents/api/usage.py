"""REST views of the ledger and its sums."""

from typing import Any

from django.db.models import QuerySet, Sum
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.agents import ledger
from apps.agents.models import DailyUsage, LedgerEntry, Payer
from apps.common.api import IdField, Pages
from apps.tenants.api import TenantView
from apps.tenants.models import Tenant

_SUMS = ["calls", *ledger.COUNTS]


class UsageFilterSerializer(serializers.Serializer[Any]):
    since = serializers.DateField(
        required=False, help_text="The first day. If left out, the first of the last day's month."
    )
    until = serializers.DateField(required=False, help_text="The last day. Today if left out.")
    app_id = IdField(required=False)
    payer = serializers.ChoiceField(Payer.values, required=False)


class DailyUsageSerializer(serializers.ModelSerializer[DailyUsage]):
    class Meta:
        model = DailyUsage
        fields = ["day", "app_id", "payer", "model", *_SUMS]


class TotalSerializer(serializers.ModelSerializer[DailyUsage]):
    class Meta:
        model = DailyUsage
        fields = _SUMS


class QuotaSerializer(serializers.Serializer[Any]):
    monthly_tokens = serializers.IntegerField(allow_null=True, help_text="Null means no limit.")
    used_tokens = serializers.IntegerField(help_text="Input and output on the platform's channels, this month.")


class UsageSerializer(serializers.Serializer[Any]):
    total = TotalSerializer()
    quota = QuotaSerializer()
    results = DailyUsageSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class _Days(Pages):
    ordering = ("-day", "id")


class UsageView(TenantView):
    """Model calls and tokens by day (in the tenant's time zone), App, payer and model."""

    model = DailyUsage
    serializer_class = UsageSerializer
    pagination_class = None

    @extend_schema(parameters=[UsageFilterSerializer])
    def get(self, request: Request) -> Response:
        tenant, pages = Tenant.objects.get(pk=self.actor.tenant_id), _Days()
        filters = self.validated_query(UsageFilterSerializer)
        until = filters.pop("until", timezone.localdate())
        days = self.get_queryset().filter(day__range=(filters.pop("since", until.replace(day=1)), until), **filters)
        used = ledger.platform_tokens_this_month(tenant.id, tenant.timezone)
        usage = {
            "total": days.aggregate(**{name: Sum(name, default=0) for name in _SUMS}),
            "quota": {"monthly_tokens": tenant.monthly_token_quota, "used_tokens": used},
            "results": pages.paginate_queryset(days, request),
            "next": pages.get_next_link(),
        }
        return Response(self.get_serializer(usage).data)


class LedgerEntrySerializer(serializers.ModelSerializer[LedgerEntry]):
    class Meta:
        model = LedgerEntry
        exclude = ["tenant_id"]


class LedgerFilterSerializer(serializers.Serializer[Any]):
    turn_id = IdField(required=False)


@extend_schema_view(get=extend_schema(parameters=[LedgerFilterSerializer]))
class LedgerView(TenantView, generics.ListAPIView[LedgerEntry]):
    """One entry for each request to a model, newest first. Deleting a conversation leaves its entries."""

    model = LedgerEntry
    serializer_class = LedgerEntrySerializer

    def filter_queryset(self, queryset: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        return queryset.filter(**self.validated_query(LedgerFilterSerializer))
