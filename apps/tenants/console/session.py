"""Logging in and out, and choosing a tenant and a language."""

from typing import Any

from django.conf import settings
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from apps.tenants.site.access import ConsoleRequest, Role
from apps.tenants.site.console import console, enter_tenant
from apps.tenants.site.forms import Styled


class LoginForm(Styled, AuthenticationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].label = _("User name or e-mail address")
        self.error_messages = {**self.error_messages, "invalid_login": _("The account or the password is wrong.")}


@console.page("login/", "login", read=None)
def login(request: ConsoleRequest) -> HttpResponseBase:
    context = {**console.each_context(request), "title": _("Log in"), "can_sign_up": settings.SIGN_UP}
    options = {"template_name": "console/login.html", "next_page": "console:index", "extra_context": context}
    return LoginView.as_view(form_class=LoginForm, **options)(request)


console.page("logout/", "logout", read=None)(LogoutView.as_view(next_page="console:login"))
console.page("language/", "language", read=None)(set_language)


@console.page("switch/", "switch", write=Role.VIEWER)
@require_POST
def switch(request: ConsoleRequest) -> HttpResponseBase:
    if request.POST.get("tenant") not in [str(tenant.id) for tenant in request.member.tenants]:
        raise Http404
    enter_tenant(request, request.POST["tenant"])
    return redirect("console:index")
