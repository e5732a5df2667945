"""A call with side effects is proposed in one turn, and runs in the next if the visitor agrees and it is unchanged."""

import asyncio
import re
from collections.abc import Callable, Coroutine, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from apps.agents.conversations import turns_of
from apps.agents.models import Turn
from apps.agents.tools.base import ToolError
from apps.common import database
from apps.common.prepared import PreparedQuery, Slot
from apps.knowledge.language.spelling import normalise

_OFFER_LASTS = timedelta(minutes=15)
_LONGEST_YES = 60
# A word of agreement inside a longer message proves nothing: 怎样确认收货, "ok, make it Friday".
_YES = re.compile(
    r"我?(?:确认|确定|同意)(?:取消|退款|退货|换货|修改|提交|下单|预约|办理)?(?:订单)?"
    r"|(?![对好行]了)[是对好行嗯恩要中👌👍]|可以|没错|没问题|继续"
    r"|\b(?:y(?:es|eah|ep)?|ok(?:ay)?|sure|go ahead|do it|correct|proceed|(?:i )?(?:confirm(?:ed)?|agree))\b"
)
_FILLER = re.compile(
    r"麻烦[你您]?|谢谢[你您]?|\b(?:please|thanks|thank you)\b|[的啊呀吧了哒滴嘞哦亲请\s,.!。~、\"“”「」]"
)


class _LastTurn(NamedTuple):
    id: UUID
    created_at: datetime
    outcome: str
    visitor_id: str
    proposals: list[str]


# Whatever its outcome: a no still withdraws the proposal if the turn that carried it failed.
_LAST_TURN = PreparedQuery(
    _LastTurn, lambda: turns_of(Slot("tenant"), Slot("conversation")).order_by("-created_at")[:1]
)


def is_agreement(message: str) -> bool:
    """Errs towards no, which only means that the visitor is asked again."""
    rest, yeses = _YES.subn(" ", normalise(message) if len(message) <= _LONGEST_YES else "")
    return yeses > 0 and not _FILLER.sub("", rest)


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
    if last is None or last.outcome != Turn.Outcome.COMPLETED:
        return Consent()
    if last.visitor_id == visitor_id and timezone.now() - last.created_at < _OFFER_LASTS:
        return Consent(last.proposals, tenant_id, last.id)
    return Consent()


@transaction.atomic
def _use_up(tenant_id: Any, turn_id: Any, call: str) -> bool:
    """So that a yes which is sent twice at once runs the call once."""
    turn = Turn.objects.for_tenant(tenant_id).filter(pk=turn_id)
    proposals = turn.select_for_update().values_list("proposals", flat=True).first() or []
    return call in proposals and bool(turn.update(proposals=[other for other in proposals if other != call]))
