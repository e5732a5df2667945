"""Key authentication for every REST view. Lower apps get it through DRF's settings."""

from typing import Any

from django.utils import timezone
from drf_spectacular.authentication import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from apps.agents.keys import KeyHolder, authenticate
from apps.common.errors import RefusalError
from apps.tenants.audit import Actor


class KeyAuthentication(BaseAuthentication):
    """Makes `request.user` the key's holder and `request.auth` the actor."""

    def authenticate(self, request: Request) -> tuple[KeyHolder, Actor]:
        holder = authenticate(request.META.get("HTTP_AUTHORIZATION", ""))
        timezone.activate(holder.timezone)  # times are shown in it, and read in it when they name no zone
        return holder, Actor(holder.tenant_id, f"key {holder.key_name} ({holder.key_hint})")


def holder_of(request: Request) -> KeyHolder:
    holder: object = request.user
    assert isinstance(holder, KeyHolder)
    return holder


def no_management_rights() -> RefusalError:
    return RefusalError(403, "App 级 key 无管理权")  # the contract's words


class IsTenantKey(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if holder_of(request).app_id:
            raise no_management_rights()
        return True


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A key: `sk-meow-…`."}
