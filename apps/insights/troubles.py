"""Finds the troubles that both the home page and the alerts report."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from apps.agents.models import Turn
from apps.common.ids import first_id_at
from apps.qiyu.models import Call

RECENT = timedelta(hours=24)
TOO_OFTEN = 3
_RECENT_TURNS = 20


class Refusals(NamedTuple):
    """Of one connection's recent calls."""

    tenant_id: UUID
    connection_id: UUID
    name: str
    last_call: datetime
    last_refusal: datetime
    bad_signatures: int

    @property
    def is_current(self) -> bool:
        return self.last_call == self.last_refusal


def recent_turns(tenant_id: UUID, before: datetime | None = None) -> list[Turn]:
    newest = Turn.objects.for_tenant(tenant_id).order_by("-id")
    if before:
        newest = newest.filter(id__lt=first_id_at(before.timestamp()))
    since = timezone.now() - RECENT
    newest = newest.only("created_at", "failure", "channel", "fallback_reason")
    return [turn for turn in newest[:_RECENT_TURNS] if turn.created_at >= since]


def troubled(turns: list[Turn], has_trouble: Callable[[Turn], object]) -> list[Turn]:
    """The turns that had a trouble, if the newest did or several did. Else it is over, and there are none."""
    found = [turn for turn in turns if has_trouble(turn)]
    return found if len(found) >= TOO_OFTEN or (found and found[0] is turns[0]) else []


def fallen_back(turns: list[Turn]) -> list[Turn]:
    return troubled(turns, lambda turn: turn.fallback_reason)


def refusals(calls: QuerySet[Call]) -> list[Refusals]:
    recent = calls.filter(created_at__gte=timezone.now() - RECENT)
    by_connection = recent.values_list("tenant_id", "connection_id", "connection__name").annotate(
        last_call=Max("created_at"),
        last_refusal=Max("created_at", filter=Q(refused=True)),
        bad_signatures=Count("id", filter=Q(refused=True) & ~Q(outcome="malformed")),
    )
    return [Refusals(*row) for row in by_connection.filter(last_refusal__isnull=False)]
