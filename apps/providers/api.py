from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.providers import actions
from apps.providers.dialects import DIALECTS
from apps.providers.models import MAX_MODELS, TenantChannel, validate_base_url
from apps.providers.own_probe import probe_own_channel
from apps.tenants.api import TenantView


def _model_names(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=200), max_length=MAX_MODELS, **options)


class ProviderSerializer(serializers.Serializer[TenantChannel]):
    base_url = serializers.CharField(max_length=500, validators=[validate_base_url])
    api_key = serializers.CharField(
        write_only=True,
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="Leave it out to keep the stored key, which is possible while the host stays the same.",
    )
    api_key_last4 = serializers.CharField(read_only=True)
    models = _model_names(allow_empty=False, help_text="The first is the default.")
    text_only_models = _model_names(default=list, help_text="These get a placeholder in place of each image.")
    dialect = serializers.ChoiceField(
        list(DIALECTS), allow_blank=True, allow_null=True, default="", help_text="Guessed from the host if left out."
    )
    starts_in_reasoning = serializers.BooleanField(default=False, help_text="The model sends only `</think>`.")
    fallback = serializers.BooleanField(default=True, help_text="Use the platform's channel when this one fails.")

    def validate_dialect(self, dialect: str | None) -> str:
        return dialect or ""


class ProviderView(TenantView):
    """The tenant's own model channel. Saving it calls nobody."""

    model = TenantChannel
    serializer_class = ProviderSerializer

    def get(self, request: Request) -> Response:
        return Response(self.get_serializer(self.get_queryset().get()).data)

    def put(self, request: Request) -> Response:
        return Response(self.get_serializer(actions.set_channel(self.actor, self.validated_body())).data)

    def delete(self, request: Request) -> Response:
        actions.delete_channel(self.actor)
        return Response(status=204)


class ProviderTestSerializer(serializers.Serializer[Any]):
    model = serializers.CharField(required=False, help_text="One of the channel's models; its default if left out.")
    ok = serializers.BooleanField(read_only=True)
    first_token_ms = serializers.IntegerField(read_only=True, allow_null=True)
    reason = serializers.CharField(read_only=True, allow_null=True, help_text="As in `provider_fallback`.")
    message = serializers.CharField(read_only=True, allow_null=True, help_text="What is wrong, and what to do.")
    detail = serializers.CharField(read_only=True, allow_null=True, help_text="What the provider said.")


class ProviderTestView(TenantView):
    model = TenantChannel
    serializer_class = ProviderTestSerializer

    @extend_schema(description="Sends one short message through the saved channel, and says what went wrong.")
    def post(self, request: Request) -> Response:
        result = probe_own_channel(self.actor.tenant_id, self.validated_body().get("model"))
        return Response(self.get_serializer(result).data)
