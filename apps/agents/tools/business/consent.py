"""A call with side effects is proposed in one turn, and runs in the next if the visitor agrees and it is unchanged."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from apps.agents.conversations import remembered_turns
from apps.agents.models import Turn
from apps.agents.tools.base import ToolError
from apps.common import database
from apps.common.prepared import PreparedQuery, Slot
from apps.knowledge.language.spelling import normalise

_OFFER_LASTS = timedelta(minutes=15)
_LONGEST_YES = 60
_PLAIN_YES = re.compile(
    r"(?:[是对好行嗯恩要中]|可以|没错|没问题|继续|麻烦你?|谢谢|[的啊呀吧了哒滴嘞哦亲]"
    r"|y(?:es|eah|ep)?|ok(?:ay)?|sure|please|go ahead|do it|correct|proceed|[ 👌👍])+"
)
_OUTRIGHT_YES = re.compile(r"确认(?!一?下)|确定|同意|\bconfirm")
_DOUBT = re.compile(r"[不别等先但吗么呢?]|没(?!错|问题)|算了|再[想说看]|考虑|\b(?:no|not|never|wait|but|later)\b|n't")
_FILLER = re.compile(r"[的啊呀吧了哒滴嘞哦亲 ]|谢谢|please")


class _LastTurn(NamedTuple):
    id: UUID
    created_at: datetime
    visitor_id: str
    proposals: list[str]


_LAST_TURN = PreparedQuery(_LastTurn, lambda: remembered_turns(Slot("tenant"), Slot("conversation"))[:1])


def is_agreement(message: str) -> bool:
    """Errs towards no, which only means that the visitor is asked again."""
    text = normalise(message.strip()) if len(message) <= _LONGEST_YES else "?"
    opening = re.split(r"[,.!。~、\n]", text)[0]
    is_plain = _PLAIN_YES.fullmatch(opening) and _FILLER.sub("", opening)
    return not _DOUBT.search(text) and bool(is_plain or _OUTRIGHT_YES.search(text))


class Consent:
    """One turn's. A call is written as text: its tool's name and its arguments."""

    def __init__(self, agreed: Sequence[str] = (), tenant_id: UUID | None = None, turn_id: UUID | None = None) -> None:
        self.agreed = agreed
        self.proposals: list[str] = []
        self._proposing_turn = (tenant_id, turn_id)
        self._runs: dict[str, asyncio.Task[Any]] = {}

    async def run(self, call: str, work: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        """None if the call must wait for the visitor. Asked for again, as after a fallback, it is not run again."""
        if call not in self.agreed:
            self.proposals += [] if call in self.proposals else [call]
            return None
        if call not in self._runs:
            self._runs[call] = asyncio.create_task(self._once(call, work))
        return await asyncio.shield(self._runs[call])

    async def _once(self, call: str, work: Callable[[], Coroutine[Any, Any, Any]]) -> Any:
        if not await database.write(_use_up, *self._proposing_turn, call):
            raise ToolError("This call has already been made for another message. Do not make it again.")
        return await work()


def load_consent(tenant_id: UUID, conversation: UUID, visitor_id: str, message: str) -> Consent:
    last = _LAST_TURN.first(tenant=tenant_id, conversation=conversation) if is_agreement(message) else None
    if last and last.visitor_id == visitor_id and timezone.now() - last.created_at < _OFFER_LASTS:
        return Consent(last.proposals, tenant_id, last.id)
    return Consent()


@transaction.atomic
def _use_up(tenant_id: Any, turn_id: Any, call: str) -> bool:
    """So that a yes which is sent twice at once runs the call once."""
    turn = Turn.objects.for_tenant(tenant_id).filter(pk=turn_id)
    proposals = turn.select_for_update().values_list("proposals", flat=True).first() or []
    return call in proposals and bool(turn.update(proposals=[other for other in proposals if other != call]))
