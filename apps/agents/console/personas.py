from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from apps.agents.actions import delete_persona, save_persona, settings_of
from apps.agents.console.prompts import PromptAdmin
from apps.agents.models import App, Persona
from apps.tenants.audit import Actor, Changes
from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console
from apps.tenants.site.forms import RowForm


class PersonaForm(RowForm):
    class Meta:
        help_texts = {
            "prompt": _("Say who the agent is, how it speaks and what it must not do. Facts go in Knowledge.")
        }


@admin.register(Persona, site=console)
class PersonaAdmin(PromptAdmin):
    slug = "personas"
    intro = _("A persona is a prompt that several Apps can share: who the agent is and how it speaks.")
    empty_hint = _("Add a persona, then choose it in an App, or make it the default in the model settings.")
    delete_warning = _("Its versions go too. Apps that used it get the default persona, or else the built-in one.")
    form = PersonaForm
    fields = ["name", "prompt"]
    list_display = ["name", "opening", "app_count"]
    change_form_template = "console/agents/persona.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Persona]:
        return super().get_queryset(request).annotate(apps_count=Count("apps"))

    @admin.display(description=_("prompt"))
    def opening(self, persona: Persona) -> str:
        return Truncator(persona.prompt).chars(40)

    @admin.display(description=_("Apps that use it"))
    def app_count(self, persona: Any) -> int:
        return persona.apps_count

    def render_change_form(self, request: Any, context: dict[str, Any], *args: Any, **options: Any) -> Any:
        if persona := context["original"]:
            context["used_by"] = App.objects.for_tenant(persona.tenant_id).filter(persona=persona).only("name")
            context["is_default"] = settings_of(persona.tenant_id).default_persona_id == persona.pk
        return super().render_change_form(request, context, *args, **options)

    def save(self, request: ConsoleRequest, row: Persona, changes: Changes) -> Persona:
        return save_persona(request.member.actor, row, changes)

    def remove(self, actor: Actor, row: Persona) -> None:
        delete_persona(actor, row)
