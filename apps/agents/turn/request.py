"""From what a caller asked to all that the loop needs. It reads the database, so it runs off the event loop."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from apps.agents import ledger
from apps.agents.conversations import Exchange, conversation_id, load_history
from apps.agents.profile import Profile
from apps.agents.tools.base import Tool
from apps.agents.tools.registry import offered_tools
from apps.common.errors import RefusalError
from apps.common.ids import new_id
from apps.knowledge.search.passages import StoredChunk
from apps.knowledge.search.retrieval import Scope, equal_faqs
from apps.providers.channels import Channel, channels_for_turn


@dataclass(frozen=True, slots=True)
class Question:
    """What the caller sent, already checked."""

    text: str
    session_id: str
    visitor_id: str = ""
    images: Sequence[str] = ()
    persona: str = ""
    persona_id: str = ""
    use_knowledge: bool = True


@dataclass(frozen=True, slots=True)
class TurnRequest:
    profile: Profile
    question: Question
    key_id: UUID | None
    conversation_id: UUID
    system_prompt: str
    history: Sequence[Exchange]
    channels: Sequence[Channel]
    tools: Sequence[Tool]
    scope: Scope | None
    equal_faqs: Sequence[StoredChunk]
    first_token_timeout: float
    id: UUID = field(default_factory=new_id)
    started: float = field(default_factory=time.monotonic)


def usable_channels(profile: Profile) -> list[Channel]:
    """A quota that is used up closes the platform's channels. With no other, the turn is refused."""
    channels = channels_for_turn(profile.tenant_id, profile.model)
    quota = profile.monthly_token_quota
    if quota is None or not channels or ledger.platform_tokens_this_month(profile.tenant_id, profile.timezone) < quota:
        return channels
    if channels[0].is_own:
        return channels[:1]
    message = _("This month's quota of %(quota)d tokens is used up.") % {"quota": quota}
    raise RefusalError(429, message, retry_after=ledger.seconds_until_next_month(profile.timezone))


def resolve_turn(profile: Profile, channels: Sequence[Channel], question: Question, key_id: UUID | None) -> TurnRequest:
    conversation = conversation_id(profile.tenant_id, profile.app_id, question.session_id)
    scope = profile.scope if question.use_knowledge else None
    return TurnRequest(
        profile=profile,
        question=question,
        key_id=key_id,
        conversation_id=conversation,
        system_prompt=profile.system_prompt(question.persona_id, question.persona),
        history=load_history(profile.tenant_id, conversation),
        channels=channels,
        tools=offered_tools(profile.tools_enabled),
        scope=scope,
        equal_faqs=equal_faqs(scope, question.text) if scope else (),
        first_token_timeout=settings.FIRST_TOKEN_TIMEOUT,
    )
