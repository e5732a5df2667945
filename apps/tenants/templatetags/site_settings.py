from django import template

from apps.tenants.operations import SiteSettings

register = template.Library()


@register.simple_tag
def site_settings() -> SiteSettings | None:
    return SiteSettings.objects.first()
