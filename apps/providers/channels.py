"""The channels that a tenant's turns can use, read afresh for every turn."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Value

from apps.common.breaker import Breaker
from apps.common.encryption import Secret
from apps.common.prepared import PreparedQuery, Slot
from apps.providers.dialects import guess_dialect
from apps.providers.models import PlatformChannel, TenantChannel

breaker = Breaker(threshold=5, pause_seconds=settings.CHANNEL_PAUSE)


class Channel(NamedTuple):
    base_url: str
    api_key: Secret
    models: Sequence[str]
    text_only_models: Sequence[str]
    dialect: str
    starts_in_reasoning: bool
    is_own: Annotated[bool, "own"]  # the tenant's, as opposed to the platform's
    fallback: bool

    @property
    def identity(self) -> tuple[str, Secret]:
        """Each stored key has its own ciphertext, so tenants share no state and a new key starts afresh."""
        return self.base_url, self.api_key

    def model_for(self, wanted: str | None) -> str:
        return wanted if wanted and wanted in self.models else self.models[0]

    def url(self, path: str) -> str:
        # Providers' docs show the whole endpoint as often as the base, and people paste either.
        return f"{self.base_url.rstrip('/').removesuffix('/chat/completions')}/{path}"


_OWN = PreparedQuery(Channel, lambda: TenantChannel.objects.for_tenant(Slot("tenant")).annotate(own=Value(True)))
_PLATFORM = PreparedQuery(
    Channel, lambda: PlatformChannel.objects.filter(enabled=True).annotate(own=Value(False), fallback=Value(True))
)


def own_channel(tenant_id: UUID) -> Channel | None:
    return _OWN.first(tenant=tenant_id)


def platform_channels() -> list[Channel]:
    return [*environment_channels(), *_PLATFORM.all()]


def channels_for_turn(tenant_id: UUID, model: str | None) -> list[Channel]:
    """In the order to try: the tenant's own, then the platform's, those that list the model first."""
    own = own_channel(tenant_id)
    if own and not own.fallback:
        return [own]
    platform = sorted(platform_channels(), key=lambda channel: model not in channel.models)
    return [own, *platform] if own else platform


def offered_models(tenant_id: UUID) -> list[str]:
    channels = filter(None, [own_channel(tenant_id), *platform_channels()])
    return list(dict.fromkeys(model for channel in channels for model in channel.models))


@cache
def environment_channels() -> tuple[Channel, ...]:
    if not settings.LLM_BASE_URL:
        return ()
    channel = Channel(
        base_url=settings.LLM_BASE_URL,
        api_key=Secret.of(settings.LLM_API_KEY),
        models=settings.LLM_MODELS,
        text_only_models=settings.LLM_TEXT_ONLY_MODELS,
        dialect=settings.LLM_DIALECT or guess_dialect(settings.LLM_BASE_URL),
        starts_in_reasoning=settings.LLM_STARTS_IN_REASONING,
        is_own=False,
        fallback=True,
    )
    return (channel,)
