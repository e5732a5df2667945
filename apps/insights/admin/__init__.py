"""The staff admin's pages that span apps."""

from apps.insights.admin import home, tenants, usage

__all__ = ["home", "tenants", "usage"]
