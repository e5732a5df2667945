"""Finds the cards to send. Each is checked again on its way out."""

import logging
from typing import Any, NamedTuple
from uuid import UUID

from django.core.exceptions import ValidationError

from apps.common.prepared import PreparedQuery, Slot
from apps.qiyu.cards.mapping import cards_from
from apps.qiyu.cards.schema import check_content
from apps.qiyu.models import Card, ToolCard

logger = logging.getLogger(__name__)

Content = dict[str, Any]


class Listing(NamedTuple):
    id: UUID
    name: str
    description: str


class _Stored(NamedTuple):
    content: Content


_LISTINGS = PreparedQuery(
    Listing, lambda: Card.objects.for_tenant(Slot("tenant")).exclude(description="").order_by("id")
)
_BY_ID = PreparedQuery(_Stored, lambda: Card.objects.for_tenant(Slot("tenant")).filter(pk=Slot("id")))
_BY_FAQ = PreparedQuery(_Stored, lambda: Card.objects.for_tenant(Slot("tenant")).filter(faq_links__faq_id=Slot("id")))


def offered_cards(tenant_id: UUID) -> list[Listing]:
    return _LISTINGS.all(tenant=tenant_id)


def card_by_id(tenant_id: UUID, card_id: UUID) -> list[Content]:
    return _checked(_BY_ID.first(tenant=tenant_id, id=card_id))


def card_of_faq(tenant_id: UUID, faq_id: UUID) -> list[Content]:
    return _checked(_BY_FAQ.first(tenant=tenant_id, id=faq_id))


def cards_of_reply(tenant_id: UUID, tool_id: UUID, reply: object) -> list[Content]:
    mappings = ToolCard.objects.for_tenant(tenant_id).filter(tool_id=tool_id).order_by("id")
    return [
        content for mapping in mappings.values_list("mapping", flat=True) if (content := cards_from(mapping, reply))
    ]


def _checked(card: _Stored | None) -> list[Content]:
    try:
        return [check_content(card.content)] if card else []
    except ValidationError:
        logger.warning("A stored card is not valid, and was not sent")
        return []
