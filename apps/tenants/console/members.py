"""Who is in the workspace, in which role, and who is invited."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import capfirst, format_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.common.links import public_url
from apps.tenants import invitations
from apps.tenants.actions import change_role, remove_member
from apps.tenants.audit import Actor
from apps.tenants.models import Invitation, Membership
from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.console import console
from apps.tenants.site.forms import PageForm
from apps.tenants.site.rows import ConsoleAdmin, subpage

_ROLES = [
    (role.value, format_lazy(_("{role}: {meaning}"), role=capfirst(role.label), meaning=Membership.MEANINGS[role]))
    for role in Role
]


class RoleForm(PageForm):
    role = forms.ChoiceField(label=_("Role"), choices=_ROLES, widget=forms.RadioSelect, initial=Role.EDITOR)


class InvitationForm(RoleForm):
    name = forms.CharField(
        label=_("Who it is for"), help_text=_("To tell invitations apart. The guest does not see it."), max_length=100
    )
    field_order = ["name"]


@admin.register(Membership, site=console)
class MembershipAdmin(ConsoleAdmin):
    slug = "members"
    write_role = Role.OWNER
    delete_label = _("Remove from the workspace")
    delete_warning = _("They lose access at once. API keys that they have seen keep working until you revoke them.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Membership]:
        return super().get_queryset(request).select_related("user")

    def changelist_view(self, request: Any, extra_context: Any = None) -> HttpResponse:
        invited = invitations.usable(Invitation.objects.for_tenant(request.member.tenant.id)).order_by("id")
        context = {
            "memberships": self.get_queryset(request).order_by("id"),
            "invitations": invited if request.member.is_owner else [],
            "roles": [(role.label, Membership.MEANINGS[role]) for role in Role],
        }
        return console.render(request, "console/workspace/members.html", _("Members"), **context)

    def add_view(self, request: Any, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form, title = InvitationForm(request.POST or None), _("Invite a colleague")
        if form.is_valid():
            with form.showing_refusals():
                token = invitations.invite(request.member.actor, request.member.user, form.cleaned_data)
                link = public_url(request, reverse("console:join", args=[token]))
                context = {"link": link, "name": form.cleaned_data["name"], "days": invitations.LIFETIME.days}
                return self.render(request, "console/workspace/invited.html", title, **context)
        return self.render(request, "console/form.html", title, form=form, submit=_("Make the link"))

    def change_view(self, request: Any, object_id: str, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        membership = self.get_queryset(request).get(pk=object_id)
        form = RoleForm(request.POST or None, initial={"role": membership.role})
        form.fields["role"].disabled = read_only = not request.member.is_owner
        if request.method == "POST" and form.is_valid():
            with form.showing_refusals():
                change_role(request.member.actor, membership, form.cleaned_data["role"])
                return self.response_change(request, membership)
        return self.render(request, "console/form.html", str(membership), form=form, read_only=read_only)

    def remove(self, actor: Actor, row: Membership) -> None:
        remove_member(actor, row)

    @subpage("leave/", write=Role.VIEWER)
    def leave(self, request: ConsoleRequest) -> HttpResponse:
        member = request.member
        if request.method == "POST":
            try:
                remove_member(member.actor, self.get_queryset(request).get(user=member.user))
            except forms.ValidationError as refusal:
                messages.error(request, " ".join(refusal.messages))
                return redirect(self.url("changelist"))
            return redirect("console:index")
        warning = _("You will need a new invitation to come back.")
        context = {"names": [member.tenant], "warning": warning, "back": self.url("changelist")}
        return self.render(request, "console/confirm.html", _("Leave the workspace"), **context)


@console.page("invitations/<uuid:pk>/revoke/", "revoke_invitation", read=Role.OWNER, write=Role.OWNER)
@require_POST
def revoke_invitation(request: ConsoleRequest, pk: Any) -> HttpResponseBase:
    invitations.revoke(request.member.actor, Invitation.objects.for_tenant(request.member.tenant.id).get(pk=pk))
    messages.success(request, _("The link no longer works."))
    return redirect("console:tenants_membership_changelist")
