"""REST views of FAQs."""

from collections import Counter
from typing import Any, get_args

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.common.api import IdField, UploadField
from apps.knowledge.actions.faq_import import Outcome, export_faqs, import_faqs, read_faq_rows
from apps.knowledge.actions.faqs import MAX_ANSWER_CHARS, MAX_PHRASINGS, save_faq
from apps.knowledge.api.forms import OneFileParser
from apps.knowledge.api.sources import AVAILABILITY, SourceFilterSerializer, SourceSerializer, SourceViewSet
from apps.knowledge.models import MAX_TITLE_CHARS, Faq
from apps.tenants.audit import Changes


class FaqSerializer(SourceSerializer):
    question = serializers.CharField(source="title", max_length=MAX_TITLE_CHARS)
    phrasings = serializers.ListField(
        child=serializers.CharField(max_length=MAX_TITLE_CHARS, allow_blank=True),
        max_length=MAX_PHRASINGS,
        required=False,
    )
    answer = serializers.CharField(max_length=MAX_ANSWER_CHARS)
    verbatim = serializers.BooleanField(
        required=False, help_text="A question that equals a phrasing gets this answer, with no model call."
    )

    class Meta:
        model = Faq
        fields = ["id", "question", "phrasings", "answer", "verbatim", *AVAILABILITY, "created_at", "updated_at"]


class RowReportSerializer(serializers.Serializer[Any]):
    sheet = serializers.CharField()
    row = serializers.IntegerField()
    question = serializers.CharField()
    phrasings = serializers.ListField(child=serializers.CharField())
    answer = serializers.CharField()
    outcome = serializers.ChoiceField(get_args(Outcome))
    problem = serializers.CharField(allow_null=True)


class FaqImportSerializer(serializers.Serializer[Any]):
    file = UploadField(write_only=True, help_text="xlsx, xls, csv or tsv.")
    collection_id = IdField(required=False, allow_null=True, write_only=True, help_text="For rows that name none.")
    preview = serializers.BooleanField(default=False, help_text="Report what would happen, and change nothing.")
    counts = serializers.DictField(child=serializers.IntegerField(), read_only=True, help_text="Rows by outcome.")
    rows = RowReportSerializer(many=True, read_only=True)


class FaqExportSerializer(serializers.Serializer[Any]):
    format = serializers.ChoiceField(["xlsx", "csv"], default="xlsx")


@extend_schema_view(list=extend_schema(parameters=[SourceFilterSerializer]))
class FaqViewSet(SourceViewSet):
    """A question, its other phrasings and its answer. A FAQ answers as soon as it is saved."""

    model = Faq
    kind = Faq.Kind.FAQ
    serializer_class = FaqSerializer

    def save(self, row: Faq, changes: Changes) -> Faq:
        return save_faq(self.actor, row, changes)

    @action(
        ["post"], detail=False, url_path="import", serializer_class=FaqImportSerializer, parser_classes=[OneFileParser]
    )
    def import_sheet(self, request: Request) -> Response:
        """A row whose question exists already updates that FAQ."""
        body = self.validated_body()
        preview = body["preview"] or self.validated_query(_PreviewSerializer)["preview"]
        rows = read_faq_rows(self.actor.tenant_id, body["file"])
        reports = import_faqs(self.actor, rows, body.get("collection_id"), preview=preview)
        counts = dict.fromkeys(get_args(Outcome), 0) | Counter(report.outcome for report in reports)
        return Response(self.get_serializer({"preview": preview, "counts": counts, "rows": reports}).data)

    @extend_schema(
        parameters=[FaqExportSerializer, SourceFilterSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY}
    )
    @action(["get"], detail=False)
    def export(self, request: Request) -> HttpResponseBase:
        """A sheet that `import` reads back the same."""
        faqs = self.filter_queryset(self.get_queryset())
        return export_faqs(self.actor.tenant_id, faqs, self.validated_query(FaqExportSerializer)["format"])


class _PreviewSerializer(serializers.Serializer[Any]):
    """Asked for in the URL, a preview must not turn into an import."""

    preview = serializers.BooleanField(default=False)
