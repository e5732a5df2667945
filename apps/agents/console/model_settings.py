"""The workspace's model settings, and the fields with which an App overrides them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from apps.agents.actions import settings_of, update_settings
from apps.agents.console.effective import effective_lines, on_or_off, profile_of
from apps.agents.models import AgentSettings, Persona
from apps.agents.profile import Profile
from apps.providers.channels import offered_models
from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console
from apps.tenants.site.forms import PageForm


def model_fields(inherited: Profile, chosen_model: str | None, if_empty: str) -> dict[str, forms.Field]:
    """`if_empty` words the empty choice, around the %(value)s that `inherited` gives it."""
    empty = {name: if_empty % {"value": line.value} for name, line in effective_lines(inherited).items()}
    models = {name: name for name in offered_models(inherited.tenant_id)}
    if chosen_model:  # saving the form must not drop it unasked
        models.setdefault(chosen_model, _("%(model)s (no longer offered)") % {"model": chosen_model})
    return {
        "model": forms.TypedChoiceField(
            label=_("Model"), required=False, empty_value=None, choices=[("", empty["model"]), *models.items()]
        ),
        "thinking": forms.TypedChoiceField(
            label=_("Deep thinking"),
            required=False,
            empty_value=None,
            coerce=lambda text: text == "True",
            choices=[("", empty["thinking"]), ("True", on_or_off(True)), ("False", on_or_off(False))],
            help_text=_("Better on hard questions, but slower and dearer. Not every model can switch it."),
        ),
        "temperature": forms.FloatField(
            label=_("Temperature"),
            required=False,
            widget=forms.NumberInput({"placeholder": empty["temperature"], "min": 0, "max": 2}),
            help_text=_("From 0 to 2. Low gives steady answers, high gives varied ones. 0 is a value, unlike empty."),
        ),
    }


class SettingsForm(PageForm):
    def __init__(self, data: Any, current: AgentSettings, profile: Profile) -> None:
        super().__init__(data, initial=model_to_dict(current))
        self.fields["default_persona"] = forms.ModelChoiceField(
            Persona.objects.for_tenant(profile.tenant_id).order_by("name"),
            label=_("Default persona"),
            required=False,
            empty_label=_("The built-in assistant"),
            help_text=_("Speaks for every App that has no prompt or persona of its own."),
        )
        unset = profile._replace(tenant_model=None, tenant_thinking=None, tenant_temperature=None)
        self.fields |= model_fields(unset, current.model, _("Default (%(value)s)"))

    def changes(self) -> dict[str, Any]:
        changes = dict(self.cleaned_data)
        persona = changes.pop("default_persona")
        return changes | {"default_persona_id": persona.pk if persona else None}


@console.page("model-settings/", "model_settings")
def model_settings(request: ConsoleRequest) -> HttpResponse:
    member = request.member
    profile = profile_of(member.tenant.id)
    form = SettingsForm(request.POST if request.method == "POST" else None, settings_of(member.tenant.id), profile)
    if form.is_valid():
        with form.showing_refusals():
            update_settings(member.actor, form.changes())
            messages.success(request, _("Saved."))
            return redirect("console:model_settings")
    for field in form.fields.values():
        field.disabled = not member.can_edit
    return console.render(
        request,
        "console/agents/model_settings.html",
        _("Model settings"),
        intro=_("The defaults of the whole workspace. Each App follows them unless it sets its own."),
        form=form,
        read_only=not member.can_edit,
        lines=effective_lines(profile).values(),
    )
