"""The workspace's name, its time zone, and how long it keeps conversations."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from apps.tenants.actions import update_tenant
from apps.tenants.models import Tenant, timezone_names
from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.console import console
from apps.tenants.site.forms import PageForm

_COMMON_ZONES = {
    "Asia/Shanghai": _("Beijing, Shanghai"),
    "Asia/Hong_Kong": _("Hong Kong"),
    "Asia/Taipei": _("Taipei"),
    "Asia/Singapore": _("Singapore"),
    "Asia/Tokyo": _("Tokyo"),
    "Asia/Bangkok": _("Bangkok"),
    "Asia/Dubai": _("Dubai"),
    "Australia/Sydney": _("Sydney"),
    "Europe/Berlin": _("Berlin"),
    "Europe/London": _("London"),
    "America/New_York": _("New York"),
    "America/Los_Angeles": _("Los Angeles"),
}


def _zone_choices() -> list[Any]:
    def choice(name: str, place: object) -> tuple[str, str]:
        offset = f"{datetime.now(ZoneInfo(name)):%z}"
        return name, f"{place} (UTC{offset[:3]}:{offset[3:]})"

    others = sorted(timezone_names() - _COMMON_ZONES.keys())
    return [
        (_("Common time zones"), [choice(name, place) for name, place in _COMMON_ZONES.items()]),
        (_("Other time zones"), [(name, name.replace("_", " ")) for name in others]),
    ]


class WorkspaceForm(PageForm):
    name = forms.CharField(
        label=_("Workspace name"), help_text=_("Members see it in the sidebar and in invitations."), max_length=100
    )
    timezone = forms.ChoiceField(
        label=_("Time zone"), help_text=_("Times, daily figures and service hours follow it."), choices=_zone_choices
    )
    retention_days = Tenant._meta.get_field("retention_days").formfield(min_value=1, max_value=3650)


@console.page("workspace/", "workspace", read=Role.OWNER, write=Role.OWNER)
def workspace(request: ConsoleRequest) -> HttpResponseBase:
    tenant = request.member.tenant
    form = WorkspaceForm(
        request.POST or None, initial={name: getattr(tenant, name) for name in WorkspaceForm.base_fields}
    )
    if form.is_valid():
        with form.showing_refusals():
            update_tenant(request.member.actor, form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect("console:workspace")
    return console.render(request, "console/form.html", _("Workspace settings"), form=form)
