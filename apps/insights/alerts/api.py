"""The REST view of alert destinations."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.insights.alerts import actions
from apps.insights.alerts.wording import failure_in_words
from apps.insights.models import AlertDestination
from apps.tenants.api import TenantViewSet
from apps.tenants.audit import Changes


class AlertDestinationSerializer(serializers.ModelSerializer[AlertDestination]):
    webhook_url = serializers.CharField(
        write_only=True, required=False, max_length=actions.MAX_URL_CHARS, help_text="A new one drops the old secret."
    )
    signing_secret = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="For 钉钉 and 飞书. An empty one removes it."
    )
    last_error = serializers.SerializerMethodField(help_text="Empty if the last message arrived, or none was sent.")

    class Meta:
        model = AlertDestination
        fields = [
            *("id", "name", "kind", "email", "webhook_url", "signing_secret"),
            *("last_tried_at", "last_error", "created_at"),
        ]

    def get_last_error(self, destination: AlertDestination) -> str:
        return failure_in_words(destination.last_failure)


class AlertTrialSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = serializers.CharField(help_text="What went wrong.")


class AlertDestinationViewSet(TenantViewSet):
    """Where alerts about the quota, lasting fallback and 七鱼's signatures are sent."""

    model = AlertDestination
    serializer_class = AlertDestinationSerializer

    def save(self, row: AlertDestination, changes: Changes) -> AlertDestination:
        return actions.save_destination(self.actor, row, changes)

    def perform_destroy(self, instance: AlertDestination) -> None:
        actions.delete_destination(self.actor, instance)

    @extend_schema(request=None, responses=AlertTrialSerializer, description="Sends a test message.")
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        problem = actions.try_destination(self.actor, self.get_object())
        return Response({"ok": not problem, "message": problem})
