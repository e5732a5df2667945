"""Who changed what, newest first."""

from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext as _

from apps.common.ids import parse_id
from apps.tenants.audit_words import fields_in_words, kind_in_words, verb_in_words
from apps.tenants.models import AuditEntry
from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console

PAGE_SIZE = 50


@console.page("audit/", "audit")
def audit_log(request: ConsoleRequest) -> HttpResponseBase:
    entries = AuditEntry.objects.for_tenant(request.member.tenant.id)
    seen = list(entries.values_list("actor", "action").distinct())
    actors = sorted({actor for actor, _action in seen})
    kinds = sorted({action.partition(".")[0] for _actor, action in seen})
    if actor := request.GET.get("actor"):
        entries = entries.filter(actor=actor) if actor in actors else entries.none()
    if kind := request.GET.get("kind"):
        entries = entries.filter(action__startswith=f"{kind}.") if kind in kinds else entries.none()
    if before := parse_id(request.GET.get("before", "")):
        entries = entries.filter(id__lt=before)
    page = list(entries.order_by("-id")[: PAGE_SIZE + 1])
    context = {
        "intro": _("Who changed what, in the console or through the API. The values themselves are not recorded."),
        "rows": [_in_words(entry, request.member.can_edit) for entry in page[:PAGE_SIZE]],
        "actors": actors,
        "kinds": [(kind, kind_in_words(kind)) for kind in kinds],
        "before": before,
        "older": page[PAGE_SIZE - 1].id if len(page) > PAGE_SIZE else None,
    }
    return console.render(request, "console/workspace/audit.html", _("Audit log"), **context)


def _in_words(entry: AuditEntry, can_edit: bool) -> dict[str, Any]:
    kind, _dot, verb = entry.action.partition(".")
    return {
        "entry": entry,
        "kind": kind_in_words(kind),
        "verb": verb_in_words(verb),
        "tone": {"create": "m-good", "delete": "m-bad", "revoke": "m-bad"}.get(verb, ""),
        # A session's id is often a phone number, which viewers are not shown.
        "target": entry.target if can_edit or kind != "conversation" else "",
        "fields": [] if verb == "create" else fields_in_words(kind, entry.changed),
    }
