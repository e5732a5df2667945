"""What the REST views of documents and FAQs share, and the view of collections."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers

from apps.common.api import IdField, MomentField
from apps.knowledge.actions.sources import delete_collection, delete_source, save_collection
from apps.knowledge.models import Collection, Source
from apps.tenants.api import TenantViewSet
from apps.tenants.audit import Changes

AVAILABILITY = ["collection_id", "enabled", "valid_from", "valid_until"]


class SourceSerializer(serializers.ModelSerializer[Any]):
    collection_id = IdField(required=False, allow_null=True)
    valid_from = MomentField(required=False, allow_null=True)
    valid_until = MomentField(
        required=False, allow_null=True, help_text="The first moment at which it does not answer."
    )


class SourceFilterSerializer(serializers.Serializer[Any]):
    collection_id = IdField(required=False)
    enabled = serializers.BooleanField(required=False)
    q = serializers.CharField(required=False, source="title__icontains", help_text="Part of the title or question.")


class SourceViewSet(TenantViewSet):
    kind: Source.Kind
    filter_serializer: type[SourceFilterSerializer] = SourceFilterSerializer

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(kind=self.kind)

    def filter_queryset(self, queryset: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        return queryset.filter(**self.validated_query(self.filter_serializer))

    def perform_destroy(self, instance: Source) -> None:
        delete_source(self.actor, instance)


class CollectionSerializer(serializers.ModelSerializer[Collection]):
    class Meta:
        model = Collection
        fields = ["id", "name", "created_at"]


class CollectionViewSet(TenantViewSet):
    """Groups of documents and FAQs, for an App's `collection_ids`. Deleting one keeps what was in it."""

    model = Collection
    serializer_class = CollectionSerializer

    def save(self, row: Collection, changes: Changes) -> Collection:
        return save_collection(self.actor, row, changes)

    def perform_destroy(self, instance: Collection) -> None:
        delete_collection(self.actor, instance)
