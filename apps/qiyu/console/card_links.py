"""The cards of FAQs and of business tools. Their own pages link here, through two included templates."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.agents.models import BusinessTool
from apps.knowledge.models import Faq
from apps.qiyu import actions
from apps.qiyu.console.card_blocks import BLOCKS
from apps.qiyu.console.card_mapping_form import MappingForm
from apps.qiyu.models import Card, FaqCard, ToolCard
from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.console import console


@console.page("faq-cards/<uuid:pk>/", "faq_card")
def faq_card(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    """`pk` is the FAQ's. A blank `card` takes its card away."""
    actor = request.member.actor
    faq = Faq.objects.for_tenant(actor.tenant_id).get(pk=pk, kind=Faq.Kind.FAQ)
    if request.method == "POST":
        link = FaqCard.objects.for_tenant(actor.tenant_id).filter(faq=faq).first()
        choice = forms.ModelChoiceField(Card.objects.for_tenant(actor.tenant_id), required=False)
        try:
            if card := choice.clean(request.POST.get("card")):
                changes = {"faq_id": faq.pk, "card_id": card.pk}
                actions.save_faq_card(actor, link or FaqCard(tenant_id=actor.tenant_id), changes)
            elif link:
                actions.delete(actor, link)
        except ValidationError:
            messages.error(request, _("That card could not be chosen. It may have been deleted."))
        else:
            messages.success(request, _("Saved."))
    return redirect("console:knowledge_faq_change", faq.pk)


@console.page("tool-cards/add/<uuid:pk>/", "tool_card_add", read=Role.EDITOR)
def add_tool_card(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    """`pk` is the tool's."""
    tool = BusinessTool.objects.for_tenant(request.member.tenant.id).get(pk=pk)
    return _mapping_page(request, ToolCard(tenant_id=tool.tenant_id, tool=tool))


@console.page("tool-cards/<uuid:pk>/", "tool_card_change")
def change_tool_card(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    return _mapping_page(request, ToolCard.objects.for_tenant(request.member.tenant.id).get(pk=pk))


@console.page("tool-cards/<uuid:pk>/delete/", "tool_card_delete", read=Role.EDITOR)
def delete_tool_card(request: ConsoleRequest, pk: UUID) -> HttpResponse:
    link = ToolCard.objects.for_tenant(request.member.tenant.id).get(pk=pk)
    if request.method == "POST":
        actions.delete(request.member.actor, link)
        messages.success(request, _("Done."))
        return redirect(_tool_page(link))
    return console.render(
        request,
        "console/confirm.html",
        _("Delete"),
        parent=(link.tool.name, _tool_page(link)),
        names=[BLOCKS[link.mapping["kind"]]["label"]],
        warning=_("The tool's replies will no longer give this card."),
        back=_tool_page(link),
    )


def _mapping_page(request: ConsoleRequest, link: ToolCard) -> HttpResponse:
    form = MappingForm(request.POST if request.method == "POST" else None, link.mapping)
    preview = None
    if form.is_valid():
        if "preview" in request.POST:
            preview = form.preview()
        else:
            with form.showing_refusals():
                actions.save_tool_card(request.member.actor, link, {"tool_id": link.tool_id, "mapping": form.mapping()})
                messages.success(request, _("Saved."))
                return redirect(_tool_page(link))
    return console.render(
        request,
        "console/qiyu/card_mapping.html",
        _("Card from the reply"),
        intro=_(
            "Say where each part of the card is in the tool's reply. The paths are JMESPath; "
            "whoever built the tool can give you a sample reply."
        ),
        parent=(link.tool.name, _tool_page(link)),
        form=form,
        preview=preview,
    )


def _tool_page(link: ToolCard) -> str:
    return reverse("console:agents_businesstool_change", args=[link.tool_id])
