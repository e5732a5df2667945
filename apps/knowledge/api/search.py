"""REST views of search, and of how the knowledge stands."""

from typing import Any

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.common.api import IdField, LongTextField
from apps.knowledge.actions.sources import check_collections
from apps.knowledge.models import Source
from apps.knowledge.search.retrieval import try_search
from apps.knowledge.status import status_of
from apps.tenants.api import TenantView


class PassageSerializer(serializers.Serializer[Any]):
    doc_id = IdField(source="source_id", help_text="A document's id, or a FAQ's.")
    title = serializers.CharField()
    seq = serializers.IntegerField()
    score = serializers.FloatField(help_text="From 0 to 1.")
    text = serializers.CharField()
    relevant = serializers.BooleanField(help_text="Whether a turn would cite it.")


class SearchSerializer(serializers.Serializer[Any]):
    query = LongTextField(write_only=True, max_length=settings.MAX_TEXT_CHARS)
    top_k = serializers.IntegerField(write_only=True, min_value=1, max_value=100, default=5)
    collection_ids = serializers.ListField(
        child=IdField(), max_length=500, write_only=True, allow_null=True, default=None, help_text="Null means all."
    )
    results = PassageSerializer(many=True, read_only=True)


class SearchView(TenantView):
    """Searches as a turn would, best first."""

    model = Source
    serializer_class = SearchSerializer

    def post(self, request: Request) -> Response:
        body, tenant_id = self.validated_body(), self.actor.tenant_id
        collections = check_collections(tenant_id, body["collection_ids"])
        results = try_search(tenant_id, body["query"], collections, body["top_k"])
        return Response(self.get_serializer({"results": results}).data)


class StatusSerializer(serializers.Serializer[Any]):
    chunks = serializers.IntegerField()
    max_chunks = serializers.IntegerField()
    embedding_model = serializers.CharField(allow_null=True)
    awaiting_vectors = serializers.IntegerField(help_text="Documents and FAQs that only keywords can find just now.")
    embedding_problem = serializers.CharField(allow_null=True)


class StatusView(TenantView):
    """How full the knowledge base is, and why vectors are missing if they are."""

    model = Source
    serializer_class = StatusSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(status_of(self.actor.tenant_id)).data)
