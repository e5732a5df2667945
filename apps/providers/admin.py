import re
from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from apps.providers.actions import key_changes
from apps.providers.models import PlatformChannel


class NameListField(forms.CharField):
    """A list, typed with commas between its items."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [name for name in re.split(r"[,，\s]+", value or "") if name]


class PlatformChannelForm(forms.ModelForm[PlatformChannel]):
    key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("Leave it empty to keep the stored key. For a server that needs no key, enter any word."),
    )
    models = NameListField(
        label=_("Models"),
        widget=forms.TextInput(attrs={"class": "vLargeTextField"}),
        help_text=_("Separated by commas. The first is the default."),
    )
    text_only_models = NameListField(
        label=_("Text-only models"),
        required=False,
        widget=forms.TextInput(attrs={"class": "vLargeTextField"}),
        help_text=_("Those of the models above that cannot see images."),
    )

    def clean(self) -> None:
        if base_url := self.cleaned_data.get("base_url"):
            try:
                changes = key_changes(self.instance, base_url, self.cleaned_data.get("key") or None)
            except forms.ValidationError as problem:
                raise forms.ValidationError({"key": problem.messages}) from None
            for name, value in changes.items():
                setattr(self.instance, name, value)


@admin.register(PlatformChannel)
class PlatformChannelAdmin(admin.ModelAdmin[PlatformChannel]):
    form = PlatformChannelForm
    fields = [
        "name",
        "base_url",
        "key",
        "models",
        "text_only_models",
        "dialect",
        "starts_in_reasoning",
        "position",
        "enabled",
    ]
    list_display = ["name", "base_url", "dialect", "api_key_last4", "position", "enabled"]
