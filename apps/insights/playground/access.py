"""The checks that middleware makes for the console's pages, for streams, which have none."""

from django.contrib.auth import get_user
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.authentication import CSRFCheck

from apps.common.errors import RefusalError
from apps.tenants.site.access import TENANT_SESSION_KEY, Member, member_for


def editor_of(request: HttpRequest) -> Member:
    """It reads the database. A turn spends tokens and can call tools, so a viewer is refused."""
    if request.content_type != "application/json":  # else the CSRF check would parse a form of any size
        raise RefusalError(415, _("The body must be JSON."))
    SessionMiddleware(_no_view).process_request(request)
    user = get_user(request)
    if not user.is_authenticated:
        raise RefusalError(403, _("You have been logged out. Reload the page and log in again."))
    # Django's CSRF middleware, giving the reason for a refusal in place of a page.
    if CSRFCheck(_no_view).process_view(request, _no_view, (), {}):
        raise RefusalError(403, _("This page is out of date. Go back, reload it and try again."))
    member = member_for(user, request.session)
    # A user who has lost the page's tenant must not spend the tokens of another of theirs.
    if member is None or request.session.get(TENANT_SESSION_KEY) != str(member.tenant.id):
        raise RefusalError(403, _("You no longer have access to that workspace."))
    if not member.can_edit:
        raise RefusalError(403, _("Your role does not allow this. Ask an owner to change it."))
    return member


def _no_view(request: HttpRequest) -> HttpResponse:
    raise AssertionError("Only the middleware's hooks are called.")
