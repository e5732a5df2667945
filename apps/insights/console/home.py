from django.http import HttpResponse
from django.utils.translation import gettext as _

from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console


@console.page("", "index")
def home(request: ConsoleRequest) -> HttpResponse:
    return console.render(request, "console/page.html", _("Home"))
