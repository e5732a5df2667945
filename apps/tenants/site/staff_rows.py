"""The base of the staff admin's pages for one kind of row."""

from collections.abc import Callable
from typing import Any, cast

from django.contrib import admin
from django.contrib.admin.exceptions import DisallowedModelAdminLookup
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin

from apps.tenants.site.staff import StaffSite

staff_site = cast(StaffSite, admin.site)


def staff_name(request: HttpRequest) -> str:
    """As a tenant's audit log shows it."""
    return f"staff {request.user.get_username()}"


class StaffAdmin(ModelAdmin):
    change_list_template = "console/rows.html"
    change_form_template = "console/row.html"
    delete_label = _("Delete")
    list_per_page = 50
    actions = None
    show_facets = admin.ShowFacets.NEVER

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", "changelist", self.changelist_view),
            self.route("add/", "add", self.add_view),
            self.route("<object_id>/change/", "change", self.change_view),
        ]

    def route(self, route: str, name: str, view: Callable[..., Any]) -> URLPattern:
        return path(route, staff_site.admin_view(view), name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")

    def url(self, name: str, *args: object) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{name}", args=args)

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> HttpResponse:
        parent = (self.opts.verbose_name_plural, self.url("changelist"))
        return staff_site.render(request, template, title, parent=parent, **context)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the filters on show: any other lookup could spell out a password's hash or a key."""
        return lookup in {f"{name}__exact" for name in self.list_filter}

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        try:
            return super().get_changelist_instance(request)
        except DisallowedModelAdminLookup:
            raise IncorrectLookupParameters from None  # which leads back to the plain list

    def to_field_allowed(self, request: HttpRequest, to_field: str) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # the site has let only staff in, and there are no finer permissions

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission
