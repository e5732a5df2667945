"""The tenants' admin site, at /console/. Apps add to it from the modules of their `console` package."""

import pkgutil
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

from django.apps import apps
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponseBase
from django.middleware.csrf import rotate_token
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, include, path, reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from unfold.sites import UnfoldAdminSite

from apps.common.errors import RefusalError
from apps.tenants.site.access import TENANT_SESSION_KEY, Role, member_for

View = TypeVar("View", bound=Callable[..., Any])


class ConsoleSite(UnfoldAdminSite):
    """It has only the URLs that are added to it. Django's autocomplete, history and `r/` routes cross tenants."""

    settings_name = "CONSOLE"

    def __init__(self) -> None:
        super().__init__("console")
        self._pages: list[URLPattern] = []
        self.disable_action("delete_selected")

    def page(
        self, route: str, name: str, *, read: Role | None = Role.VIEWER, write: Role = Role.EDITOR
    ) -> Callable[[View], View]:
        """Adds a view. GET needs the role `read`, and other methods `write`. With no `read`, anyone may use it."""

        def add(view: View) -> View:
            self._pages.append(path(route, self.guarded(view, read, write), name=name))
            return view

        return add

    def guarded(self, view: Callable[..., Any], read: Role | None, write: Role) -> Callable[..., Any]:
        @never_cache
        @wraps(view)
        def guard(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
            request.current_app = self.name
            member = request.member = member_for(request.user, request.session)
            if member:
                timezone.activate(member.tenant.timezone)
            if read and (refusal := self._refusal(request, read if request.method in ("GET", "HEAD") else write)):
                return refusal
            try:
                return view(request, *args, **kwargs)
            except (Http404, ObjectDoesNotExist):
                return self.problem(request, 404, _("There is nothing here. It may have been deleted."))
            except PermissionDenied:
                return self.problem(request, 403, _("Your role does not allow this. Ask an owner to change it."))
            except RefusalError as error:
                return self.problem(request, error.status, error.message)
            except ValidationError as error:  # that no form has shown, such as of a malformed id among chosen rows
                return self.problem(request, 400, " ".join(error.messages))

        guard.roles = (read, write)  # type: ignore[attr-defined]  # the isolation test reads them
        return guard

    def _refusal(self, request: Any, role: Role) -> HttpResponseBase | None:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path(), reverse("console:login"))
        if request.member is None:
            return self.problem(request, 403, _("This account belongs to no workspace, or its workspace is suspended."))
        tenant_id = str(request.member.tenant.id)
        if request.session.get(TENANT_SESSION_KEY) != tenant_id:
            # The user has lost the tenant that their open pages are of. A form of those must not land in another.
            is_lost = TENANT_SESSION_KEY in request.session
            enter_tenant(request, tenant_id, rotate=is_lost)
            if is_lost and request.method == "POST":
                return self.problem(request, 403, _("You no longer have access to that workspace."))
        if not request.member.has(role):
            return self.problem(request, 403, _("Your role does not allow this. Ask an owner to change it."))
        return None

    def problem(self, request: HttpRequest, status: int, message: str) -> HttpResponseBase:
        if "X-Console" in request.headers:  # a script asks
            return RefusalError(status, message).response()
        template = "console/problem.html" if self.has_permission(request) else "console/problem_outside.html"
        return self.render(request, template, _("That did not work"), message=message, status=status)

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> Any:
        """`status`, if it is given, is the response's."""
        request.current_app, status = self.name, context.pop("status", 200)
        return TemplateResponse(
            request, template, {**self.each_context(request), "title": title, **context}, status=status
        )

    def has_permission(self, request: HttpRequest) -> bool:
        return getattr(request, "member", None) is not None

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return self.guarded(view, Role.VIEWER, Role.EDITOR)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []  # the sidebar is laid out by task, not by table

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        member = getattr(request, "member", None)
        names = {"site_header": member.tenant.name, "site_subheader": Role(member.role).label} if member else {}
        return {**super().each_context(request), **names, "member": member, "site_dropdown": bool(member)}

    def get_urls(self) -> list[Any]:
        for config in apps.get_app_configs():
            if config.name.startswith("apps.") and find_spec(package := f"{config.name}.console"):
                for module in pkgutil.iter_modules(import_module(package).__path__):
                    import_module(f"{package}.{module.name}")
        models: list[URLResolver] = [path(f"{admin.slug}/", include(admin.urls)) for admin in self._registry.values()]
        return [
            *self._pages,
            path("jsi18n/", self.guarded(self.i18n_javascript, None, Role.VIEWER), name="jsi18n"),
            *models,
        ]


def enter_tenant(request: HttpRequest, tenant_id: object, *, rotate: bool = True) -> None:
    """A new CSRF token makes the forms of the earlier tenant, still open in other tabs, fail instead of misfire."""
    request.session[TENANT_SESSION_KEY] = str(tenant_id)
    if rotate:
        rotate_token(request)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    return console.problem(request, 403, _("This page is out of date. Go back, reload it and try again."))


console = ConsoleSite()
