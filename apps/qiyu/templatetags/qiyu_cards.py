"""What the pages of FAQs and business tools need to show their cards, since their apps cannot import this one."""

from typing import Any

from django import template

from apps.agents.models import BusinessTool
from apps.knowledge.models import Faq
from apps.qiyu.actions import MAX_CARDS_PER_TOOL
from apps.qiyu.console.card_blocks import BLOCKS
from apps.qiyu.models import Card, ToolCard

register = template.Library()


@register.simple_tag
def cards_for_faq(faq: Faq) -> dict[str, Any]:
    cards = Card.objects.for_tenant(faq.tenant_id)
    return {"chosen": cards.filter(faq_links__faq=faq).first(), "choices": cards.order_by("name").values("id", "name")}


@register.simple_tag
def cards_for_tool(tool: BusinessTool) -> dict[str, Any]:
    links = ToolCard.objects.for_tenant(tool.tenant_id).filter(tool=tool).order_by("id")
    return {
        "links": [(link, BLOCKS[link.mapping["kind"]]["label"]) for link in links],
        "has_room": len(links) < MAX_CARDS_PER_TOOL,
    }
