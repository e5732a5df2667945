"""REST views of the card library, and of the cards of FAQs and tools."""

from rest_framework import serializers

from apps.common.api import IdField, ShapedField
from apps.qiyu import actions
from apps.qiyu.api.robots import QiyuViewSet
from apps.qiyu.cards.mapping import Mapping
from apps.qiyu.cards.schema import Content
from apps.qiyu.models import Card, FaqCard, ToolCard
from apps.tenants.audit import Changes


class LibraryCardSerializer(serializers.ModelSerializer[Card]):
    content = ShapedField(Content)

    class Meta:
        model = Card
        fields = ["id", "name", "description", "content", "created_at"]


class CardViewSet(QiyuViewSet):
    """Cards go out exactly as saved. The model is offered those that have a `description`."""

    model = Card
    serializer_class = LibraryCardSerializer

    def save(self, row: Card, changes: Changes) -> Card:
        return actions.save_card(self.actor, row, changes)

    def perform_destroy(self, instance: Card) -> None:
        actions.delete_card(self.actor, instance)


class FaqCardSerializer(serializers.ModelSerializer[FaqCard]):
    faq_id = IdField()
    card_id = IdField()

    class Meta:
        model = FaqCard
        fields = ["id", "faq_id", "card_id", "created_at"]


class FaqCardViewSet(QiyuViewSet):
    """The card that follows an answer whose first citation is this FAQ."""

    model = FaqCard
    serializer_class = FaqCardSerializer

    def save(self, row: FaqCard, changes: Changes) -> FaqCard:
        return actions.save_faq_card(self.actor, row, changes)


class ToolCardSerializer(serializers.ModelSerializer[ToolCard]):
    tool_id = IdField()
    mapping = ShapedField(Mapping)

    class Meta:
        model = ToolCard
        fields = ["id", "tool_id", "mapping", "created_at"]


class ToolCardViewSet(QiyuViewSet):
    """Maps a business tool's JSON reply to product, order or flow cards, with JMESPath."""

    model = ToolCard
    serializer_class = ToolCardSerializer

    def save(self, row: ToolCard, changes: Changes) -> ToolCard:
        return actions.save_tool_card(self.actor, row, changes)
