"""The base of the console's pages for one kind of row: a list, a form, and a confirmation before deleting."""

from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db import models
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import path, reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from unfold.admin import ModelAdmin

from apps.tenants.audit import Actor, Changes
from apps.tenants.site.access import ConsoleRequest, Role, member_of
from apps.tenants.site.console import ConsoleSite, console
from apps.tenants.site.forms import MomentInput, RowForm

Method = TypeVar("Method", bound=Callable[..., Any])


def subpage(route: str, *, read: Role | None = None, write: Role | None = None) -> Callable[[Method], Method]:
    """Makes a method of a `ConsoleAdmin` a view, at `self.url(its name)`. The roles default to the admin's.

    If the route starts with `<uuid:pk>`, the method is given the tenant's row in place of the id.
    """

    def mark(method: Method) -> Method:
        method.subpage = (route, read, write)  # type: ignore[attr-defined]
        return method

    return mark


class ConsoleAdmin(ModelAdmin):
    """Sees only the member's tenant, and hands each write to an action."""

    admin_site: ConsoleSite
    slug: ClassVar[str]  # in the URL
    read_role = Role.VIEWER
    write_role = Role.EDITOR
    intro: Any = ""  # above the list: what these are for
    empty_hint: Any = ""  # what to do first
    delete_warning: Any = ""  # what else deleting one does
    delete_label: Any = gettext_lazy("Delete")

    form = RowForm
    formfield_overrides: Any = {models.DateTimeField: {"form_class": forms.DateTimeField, "widget": MomentInput}}
    ordering = ["-id"]
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    warn_unsaved_form = True
    compressed_fields = False
    change_list_template = "console/rows.html"
    change_form_template = "console/row.html"

    def save(self, request: ConsoleRequest, row: Any, changes: Changes) -> object:
        """Calls the action. A ValidationError goes on the form."""
        raise NotImplementedError

    def remove(self, actor: Actor, row: Any) -> None:
        raise NotImplementedError

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"console:{self.opts.app_label}_{self.opts.model_name}_{name}", args=args)

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> HttpResponse:
        """A page under this list's heading."""
        parent = (self.opts.verbose_name_plural, self.url("changelist"))
        return console.render(request, template, title, **{"parent": parent, **context})

    # Scope and roles

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        return self.model.objects.for_tenant(member_of(request).tenant.id).order_by(*self.get_ordering(request))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        options.setdefault("queryset", db_field.related_model.objects.for_tenant(member_of(request).tenant.id))
        return super().formfield_for_foreignkey(db_field, request, **options)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.is_relation:  # without the links that open other rows in a pop-up
            return self.formfield_for_foreignkey(db_field, request, **options)
        return super().formfield_for_dbfield(db_field, request, **options)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django allows a lookup on any column, which would spell out a secret one letter at a time."""
        filters = self.list_filter
        return lookup in {f"{one}__exact" if isinstance(one, str) else one.parameter_name for one in filters}

    def to_field_allowed(self, request: HttpRequest, to_field: str) -> bool:
        return False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return member_of(request).has(self.read_role)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return member_of(request).has(self.write_role)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return member_of(request).has(self.write_role)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return member_of(request).has(self.write_role)

    def get_urls(self) -> list[Any]:
        views: list[tuple[str, str, Callable[..., Any], Role | None, Role | None]] = [
            ("", "changelist", self.changelist_view, None, None),
            ("add/", "add", self.add_view, self.write_role, None),
            ("<uuid:pk>/", "change", lambda request, row: self.change_view(request, str(row.pk)), None, None),
            ("<uuid:pk>/delete/", "delete", self._confirm_deletion, self.write_role, None),
        ]
        for name in dir(type(self)):
            if marks := getattr(getattr(type(self), name), "subpage", None):
                views.append((marks[0], name, getattr(self, name), marks[1], marks[2]))
        patterns = []
        for route, name, view, read, write in views:
            guarded = console.guarded(self._with_row(view), read or self.read_role, write or self.write_role)
            guarded.model_admin = self  # type: ignore[attr-defined]
            patterns.append(path(route, guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}"))
        return patterns

    def _with_row(self, view: Callable[..., Any]) -> Callable[..., Any]:
        def look_up(request: ConsoleRequest, pk: Any = None, **others: Any) -> Any:
            if "_popup" in request.GET or "_popup" in request.POST:
                raise Http404
            return view(request, *([self.get_queryset(request).get(pk=pk)] if pk else []), **others)

        return look_up

    # Writing

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options)  # a new class each time
        form.member, form.refusal = member_of(request), getattr(request, "refusal", None)
        return form

    def changeform_view(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ValidationError as refusal:  # rolled back, so the form is shown again with it
            request.refusal = refusal
            return super().changeform_view(request, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        form.instance.tenant_id = member_of(request).tenant.id
        return form.instance

    def save_model(self, request: Any, obj: Any, form: Any, change: bool) -> None:
        self.save(request, obj, form.changes())

    def save_related(self, *args: Any) -> None:
        pass

    def log_addition(self, *args: Any) -> Any:
        """Actions write the audit log. Django's own would mix tenants."""

    log_change = log_addition

    def construct_change_message(self, *args: Any, **kwargs: Any) -> Any:
        return ""

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        messages.success(request, _("Saved."))
        return HttpResponseRedirect(
            self.url("change", obj.pk) if "_continue" in request.POST else self.url("changelist")
        )

    def _confirm_deletion(self, request: ConsoleRequest, row: Any) -> HttpResponse:
        if not self.has_delete_permission(request, row):
            raise Http404
        if request.method == "POST":
            try:
                self.remove(request.member.actor, row)
            except ValidationError as refusal:
                messages.error(request, " ".join(refusal.messages))
            else:
                messages.success(request, _("Done."))
            return HttpResponseRedirect(self.url("changelist"))
        context = {"names": [row], "warning": self.delete_warning, "back": self.url("change", row.pk)}
        return self.render(request, "console/confirm.html", self.delete_label, **context)

    @admin.action(description=gettext_lazy("Delete the selected"), permissions=["delete"])
    def delete_chosen(self, request: ConsoleRequest, rows: models.QuerySet[Any]) -> HttpResponse | None:
        """For `actions`."""
        if "confirmed" not in request.POST:
            hidden = [(name, value) for name, values in request.POST.lists() for value in values]
            context = {"names": rows[:20], "count": rows.count(), "hidden": hidden, "back": request.get_full_path()}
            return self.render(
                request, "console/confirm.html", self.delete_label, warning=self.delete_warning, **context
            )
        for row in rows:
            self.remove(request.member.actor, row)
        messages.success(request, _("Done."))
        return None
