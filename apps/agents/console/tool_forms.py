"""The forms that describe a business tool, and that try it."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from apps.agents.models import BusinessTool
from apps.agents.tools.base import Arguments
from apps.tenants.site.forms import PageForm
from apps.tenants.site.list_field import LinesField, ListField, ListForm

_TYPES = {"string": _("text"), "integer": _("whole number"), "number": _("any number"), "boolean": _("yes or no")}
_ARGUMENT = "argument_"


class ParameterRow(PageForm):
    name = forms.CharField(label=_("Parameter name"), widget=forms.TextInput(attrs={"placeholder": "order_id"}))
    description = forms.CharField(label=_("What it means"), required=False)
    type = forms.ChoiceField(label=_("Type"), choices=list(_TYPES.items()))
    choices = LinesField(
        label=_("Allowed values"), required=False, help_text=_("Optional, for text. One on each line.")
    )
    required = forms.BooleanField(label=_("Required"), required=False)


class HeaderRow(PageForm):
    name = forms.CharField(label=_("Header name"), widget=forms.TextInput(attrs={"placeholder": "Authorization"}))
    value = forms.CharField(
        label=_("Header value"), required=False, widget=forms.PasswordInput(attrs={"autocomplete": "new-password"})
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.initial:
            self.fields["value"].widget.attrs["placeholder"] = _("Stored. Leave it blank to keep it.")


class ToolForm(ListForm):
    error_fields = {"headers": "header_rows"}

    parameters = ListField(
        ParameterRow,
        _("Add a parameter"),
        label=_("parameters"),
        help_text=_("What the model fills in from the conversation. Meow adds visitor_id by itself."),
    )
    header_rows = ListField(
        HeaderRow,
        _("Add a header"),
        label=_("Request headers"),
        help_text=_("Values are stored encrypted and never shown. If the URL's host changes, enter them again."),
    )

    class Meta:
        widgets = {"description": forms.Textarea(attrs={"rows": 3})}
        help_texts = {
            "name": _("English letters, digits and underscores, such as my_orders."),
            "description": _("The model decides by this, such as: looks up the visitor's own orders and deliveries."),
            "enabled": _("An App that lists its tools must also have this one ticked."),
            "url": _("A public https:// address. Its path may hold a required parameter, as in /orders/{order_id}."),
            "personal_data": _(
                "Keep it on for orders, addresses and the like. The tool is then used only when the visitor's id is "
                "known, and in Qiyu only if the connection says that your visitor ids cannot be guessed."
            ),
            "side_effects": _(
                "Switch it on if a call changes something, such as cancelling an order. The visitor is then asked to "
                "confirm before it runs. It needs the method POST."
            ),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["header_rows"] = [{"name": name} for name in self.instance.header_names]

    def clean_header_rows(self) -> list[dict[str, str]]:
        rows = self.cleaned_data["header_rows"]
        if len({row["name"].lower() for row in rows}) < len(rows):
            raise ValidationError(_("Two have the same name."))
        return rows

    def full_clean(self) -> None:
        super().full_clean()
        if any(value for key, value in self.data.items() if key.startswith("header_rows-") and key.endswith("-value")):
            self.ask_again_if_refused("header_rows")

    def changes(self) -> dict[str, Any]:
        changes = super().changes()
        headers = {row["name"]: row["value"] or None for row in changes.pop("header_rows")}
        is_untouched = list(headers) == self.instance.header_names and not any(headers.values())
        return changes if is_untouched else changes | {"headers": headers}


class TrialForm(PageForm):
    def __init__(self, tool: BusinessTool, data: Any) -> None:
        super().__init__(data)
        for parameter in tool.parameters:
            self.fields[_ARGUMENT + parameter["name"]] = _argument_field(parameter)
        self.fields["visitor_id"] = forms.CharField(
            label=_("Visitor ID"),
            max_length=200,
            required=False,
            help_text=_("The call is made as this visitor. In a real conversation Meow fills it in."),
        )

    def arguments(self) -> Arguments:
        given = self.cleaned_data.items()
        return {name.removeprefix(_ARGUMENT): value for name, value in given if name.startswith(_ARGUMENT)}


def _argument_field(parameter: dict[str, Any]) -> forms.Field:
    options = {"label": parameter["name"], "required": parameter["required"]}
    if parameter["type"] == "boolean":
        return forms.ChoiceField(choices=[("", "—"), ("true", _("Yes")), ("false", _("No"))], **options)
    if parameter["choices"]:
        return forms.ChoiceField(choices=[("", "—"), *((one, one) for one in parameter["choices"])], **options)
    widget = forms.TextInput(attrs={"placeholder": parameter["description"]})
    return forms.CharField(max_length=1000, widget=widget, help_text=_TYPES[parameter["type"]], **options)
