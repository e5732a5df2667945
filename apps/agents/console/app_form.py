"""An App's form, where "all" is always a choice that somebody made and never what an empty list turns into."""

from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext_lazy as _

from apps.agents.console.effective import profile_of
from apps.agents.console.model_settings import model_fields
from apps.agents.models import App
from apps.agents.tools.calculator import CALCULATOR
from apps.agents.tools.clock import GET_TIME
from apps.agents.tools.registry import tool_names
from apps.agents.tools.web_search import WEB_SEARCH, is_search_available
from apps.knowledge.models import Collection
from apps.tenants.site.forms import RowForm

KNOWLEDGE_MODES = {"all": _("All knowledge"), "chosen": _("Only chosen collections"), "off": _("No knowledge")}
TOOL_MODES = {"all": _("All tools, and any added later"), "chosen": _("Only chosen tools")}


def knowledge_mode(app: App) -> str:
    return "off" if not app.kb_enabled else "all" if app.collection_ids is None else "chosen"


def collection_labels(tenant_id: UUID) -> dict[str, str]:
    rows = Collection.objects.for_tenant(tenant_id).order_by("name").values_list("id", "name")
    return {str(pk): name for pk, name in rows}


def tool_labels(tenant_id: UUID) -> dict[str, str]:
    built_in = {
        CALCULATOR.name: _("Calculator"),
        GET_TIME.name: _("Date and time"),
        WEB_SEARCH.name: _("Web search") if is_search_available() else _("Web search (off on this server)"),
    }
    own = _("Business tool: %(name)s")
    return {name: str(built_in.get(name) or own % {"name": name}) for name in tool_names(tenant_id)}


def _mode(label: Any, choices: dict[str, Any]) -> forms.Field:
    return forms.ChoiceField(label=label, choices=choices, widget=forms.RadioSelect, show_hidden_initial=True)


def _ticks(label: Any, help_text: Any) -> forms.Field:
    return forms.MultipleChoiceField(
        label=label, help_text=help_text, required=False, widget=forms.CheckboxSelectMultiple, show_hidden_initial=True
    )


class AppForm(RowForm):
    for_qiyu = forms.BooleanField(
        label=_("Made for Qiyu"),
        required=False,
        help_text=_("It starts without web search, so that visitors are not told things from the internet."),
    )
    knowledge = _mode(_("Knowledge it may use"), KNOWLEDGE_MODES)
    collections = _ticks(_("Collections"), _("With none ticked it finds nothing. Make more under Collections."))
    tools = _mode(_("Tools it may use"), TOOL_MODES)
    chosen_tools = _ticks(_("Chosen tools"), _("A business tool that you add later must be ticked here too."))

    error_fields = {"collection_ids": "collections", "tools_enabled": "chosen_tools"}

    class Meta:
        help_texts = {
            "persona": _("Used when the prompt below is empty."),
            "system_prompt": _("For this App alone. If you write one, it replaces the persona."),
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        app, tenant_id = self.instance, self.member.tenant.id
        if not self.member.can_edit:
            return
        fields: dict[str, Any] = self.fields
        fields |= model_fields(profile_of(tenant_id), app.model, str(_("Follow the model settings (%(value)s)")))
        fields["persona"].widget.choices = fields["persona"].choices = [
            ("", _("Follow the model settings")),
            *fields["persona"].queryset.order_by("name").values_list("id", "name"),
        ]
        fields["collections"].choices = collection_labels(tenant_id)
        fields["chosen_tools"].choices = self.tool_labels = tool_labels(tenant_id)
        is_for_qiyu = self.initial.get("for_qiyu")
        tools = [name for name in self.tool_labels if name != WEB_SEARCH.name] if is_for_qiyu else app.tools_enabled
        self.initial = {
            **self.initial,
            "knowledge": knowledge_mode(app),
            "collections": app.collection_ids or [],
            "tools": "all" if tools is None else "chosen",
            "chosen_tools": tools or [],
        }

    def changes(self) -> dict[str, Any]:
        """Access that was not touched is left out, so a page left open does not undo a colleague's narrowing."""
        changes, is_new, touched = super().changes(), self.instance._state.adding, set(self.changed_data)
        knowledge, collections = changes.pop("knowledge"), changes.pop("collections")
        tools, chosen_tools = changes.pop("tools"), changes.pop("chosen_tools")
        if is_new or touched & {"knowledge", "collections"}:
            changes["kb_enabled"] = knowledge != "off"
            if knowledge != "off":
                changes["collection_ids"] = None if knowledge == "all" else collections
        if changes.pop("for_qiyu") and is_new:
            allowed = self.tool_labels if tools == "all" else chosen_tools
            changes["tools_enabled"] = [name for name in allowed if name != WEB_SEARCH.name]
        elif is_new or touched & {"tools", "chosen_tools"}:
            changes["tools_enabled"] = None if tools == "all" else chosen_tools
        return changes
