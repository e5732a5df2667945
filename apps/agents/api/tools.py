"""REST views of business tools."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.agents.models import BusinessTool
from apps.agents.tools.base import ToolError
from apps.agents.tools.business import actions
from apps.agents.tools.business.parameters import Parameters
from apps.common.api import ShapedField
from apps.tenants.api import TenantViewSet
from apps.tenants.audit import Changes


class ToolSerializer(serializers.ModelSerializer[BusinessTool]):
    parameters = ShapedField(Parameters, required=False)
    headers = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        write_only=True,
        help_text="Stored encrypted. Left out, they are kept while the host stays the same.",
    )
    header_names = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = BusinessTool
        fields = [
            *("id", "name", "description", "method", "url", "parameters", "headers", "header_names"),
            *("personal_data", "side_effects", "enabled", "created_at"),
        ]


class ToolWithSecretSerializer(ToolSerializer):
    signing_secret = serializers.CharField(source="signing_secret.reveal", read_only=True, help_text="Shown this once.")

    class Meta(ToolSerializer.Meta):
        fields = [*ToolSerializer.Meta.fields, "signing_secret"]


class ToolTrialSerializer(serializers.Serializer[Any]):
    arguments = serializers.DictField(default=dict, write_only=True)
    visitor_id = serializers.CharField(default="", allow_blank=True, max_length=200, write_only=True)
    ok = serializers.BooleanField(read_only=True)
    reply = serializers.CharField(read_only=True, help_text="What the endpoint answered, or what went wrong.")


@extend_schema_view(create=extend_schema(responses={201: ToolWithSecretSerializer}))
class ToolViewSet(TenantViewSet):
    """Your own HTTP endpoints, which the model may call. The server adds `visitor_id` and signs each request."""

    model = BusinessTool
    serializer_class = ToolSerializer

    def save(self, row: BusinessTool, changes: Changes) -> BusinessTool:
        return actions.save_tool(self.actor, row, changes)

    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return _with_secret(self.save(BusinessTool(tenant_id=self.actor.tenant_id), self.validated_body()), 201)

    def perform_destroy(self, instance: BusinessTool) -> None:
        actions.delete_tool(self.actor, instance)

    @extend_schema(request=None, responses=ToolWithSecretSerializer)
    @action(["post"], detail=True)
    def secret(self, request: Request, pk: str) -> Response:
        """Replaces the signing secret."""
        return _with_secret(actions.renew_signing_secret(self.actor, self.get_object()), 200)

    @action(["post"], detail=True, serializer_class=ToolTrialSerializer)
    def test(self, request: Request, pk: str) -> Response:
        """Makes one real call, side effects included."""
        try:
            reply = actions.try_tool(self.actor, self.get_object(), **self.validated_body())
        except ToolError as error:
            return Response({"ok": False, "reply": str(error)})
        return Response({"ok": True, "reply": reply.text})


def _with_secret(tool: BusinessTool, status: int) -> Response:
    return Response(ToolWithSecretSerializer(tool).data, status=status, headers={"Cache-Control": "no-store"})
