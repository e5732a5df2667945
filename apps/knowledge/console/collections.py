from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.knowledge.actions.sources import delete_collection, save_collection
from apps.knowledge.models import Collection, Source
from apps.tenants.audit import Actor, Changes
from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console
from apps.tenants.site.rows import ConsoleAdmin


@admin.register(Collection, site=console)
class CollectionAdmin(ConsoleAdmin):
    slug = "collections"
    intro = _("A collection groups documents and FAQs, so that an App can answer from only some of them.")
    empty_hint = _("With no collections, every App uses all your knowledge. Add one if your Apps should differ.")
    delete_warning = _("Its documents and FAQs are kept. Apps that had chosen it no longer find them.")
    fields = ["name"]
    list_display = ["name", "documents", "faqs"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        counts = {f"{kind}_count": Count("sources", filter=Q(sources__kind=kind)) for kind in Source.Kind.values}
        return super().get_queryset(request).annotate(**counts)

    @admin.display(description=_("documents"))
    def documents(self, collection: Any) -> int:
        return collection.document_count

    @admin.display(description=_("FAQs"))
    def faqs(self, collection: Any) -> int:
        return collection.faq_count

    def save(self, request: ConsoleRequest, row: Collection, changes: Changes) -> Collection:
        return save_collection(request.member.actor, row, changes)

    def remove(self, actor: Actor, row: Collection) -> None:
        delete_collection(actor, row)
