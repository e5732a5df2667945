from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.tenants.actions import update_tenant
from apps.tenants.audit import Actor
from apps.tenants.models import Tenant, User

admin.site.site_header = admin.site.site_title = _("Meow staff admin")
admin.site.site_url = "/docs"
admin.site.register(User, UserAdmin)


@admin.register(Tenant)
class TenantAdmin(admin.ModelAdmin[Tenant]):
    """Suspension and limits. `meow createtenant` makes a tenant, with its owner and first key."""

    list_display = ["name", "suspended", "rate_limit", "monthly_token_quota", "created_at"]
    list_filter = ["suspended"]
    search_fields = ["name"]
    ordering = ["-id"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Tenant, form: Any, change: bool) -> None:
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        update_tenant(Actor(obj.id, f"staff {request.user.get_username()}"), changes)
