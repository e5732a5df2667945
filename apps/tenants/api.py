"""Base classes for REST views of tenant data, and the audit log's view."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from rest_framework import mixins, serializers, viewsets
from rest_framework.generics import GenericAPIView

from apps.tenants.audit import Actor, Changes
from apps.tenants.models import AuditEntry, TenantOwned


class TenantView(GenericAPIView[Any]):
    """Sees only the rows of the caller's tenant, so a foreign id and a missing one answer alike."""

    model: ClassVar[Any]  # one with a ScopedManager

    @property
    def actor(self) -> Actor:
        actor = self.request.auth
        assert isinstance(actor, Actor)
        return actor

    def get_queryset(self) -> QuerySet[Any]:
        if getattr(self, "swagger_fake_view", False):
            return self.model.objects.none()
        return self.model.objects.for_tenant(self.actor.tenant_id)

    def validated_body(self, *, partial: bool = False) -> dict[str, Any]:
        serializer = self.get_serializer(data=self.request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def validated_query(self, serializer_class: type[serializers.Serializer[Any]]) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.query_params.dict())
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class TenantViewSet(TenantView, viewsets.ModelViewSet[Any]):
    """List, create, read, change and delete. Subclasses hand each write to an action."""

    def save(self, row: Any, changes: Changes) -> TenantOwned:
        raise NotImplementedError

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = self.save(self.model(tenant_id=self.actor.tenant_id), serializer.validated_data)

    def perform_update(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = self.save(serializer.instance, serializer.validated_data)

    def perform_destroy(self, instance: Any) -> None:
        raise NotImplementedError


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    changed = serializers.ListField(child=serializers.CharField(), help_text="The names of the fields that changed.")

    class Meta:
        model = AuditEntry
        fields = ["id", "created_at", "actor", "action", "target_id", "target", "changed", "request_id"]


class AuditViewSet(TenantView, mixins.ListModelMixin, viewsets.GenericViewSet[AuditEntry]):
    """Who changed what, newest first."""

    model = AuditEntry
    serializer_class = AuditEntrySerializer
