"""The playground's page. Its answers come from `apps.insights.playground.streams`."""

from typing import Any, get_args

from django.conf import settings
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.agents.models import App
from apps.agents.profile import load_profile
from apps.common.ids import parse_id
from apps.insights.causes import in_words
from apps.knowledge.models import Faq
from apps.providers.channels import channels_for_turn
from apps.providers.failures import Reason
from apps.qiyu.models import Robot
from apps.tenants.site.access import ConsoleRequest
from apps.tenants.site.console import console

_STARTERS = 3


@console.page("playground/", "playground")
def playground(request: ConsoleRequest) -> HttpResponse:
    tenant_id, here = request.member.tenant.id, reverse("console:playground")
    if is_qiyu := "robot" in request.GET:
        choices: list[Any] = list(
            Robot.objects.for_tenant(tenant_id).select_related("connection", "app").order_by("id")
        )
        robot = _chosen(choices, request.GET["robot"]) or next(iter(choices), None)
        app, url = (robot.app, f"{here}qiyu/{robot.pk}") if robot else (None, "")
    else:
        choices = list(App.objects.for_tenant(tenant_id).order_by("id"))
        robot, app = None, _chosen(choices, request.GET.get("app", ""))
        url = f"{here}chat/{app.pk}" if app else f"{here}chat"
    profile = load_profile(tenant_id, app.pk if app else None)
    if profile is None:
        raise Http404
    channels = channels_for_turn(tenant_id, profile.model)
    faqs = Faq.objects.for_tenant(tenant_id).filter(kind=Faq.Kind.FAQ).order_by("id").values_list("title", flat=True)
    return console.render(
        request,
        "console/playground.html",
        _("Playground"),
        is_qiyu=is_qiyu,
        choices=choices,
        app=app,
        robot=robot,
        model=channels[0].model_for(profile.model) if channels else "",
        has_knowledge=profile.scope is not None,
        starters=faqs[:_STARTERS] if profile.scope and profile.collection_ids is None else (),
        setup={
            "url": url,
            "format": robot.format if robot else None,
            "maxImages": 0 if is_qiyu else settings.MAX_IMAGES,
            "words": _words(),
            "causes": {reason: in_words(reason) for reason in get_args(Reason)},
            "tools": {"calculator": _("Calculator"), "get_time": _("Current time"), "web_search": _("Web search")},
        },
    )


def _chosen(rows: list[Any], given: str) -> Any:
    row = {row.pk: row for row in rows}.get(parse_id(given))
    if given and row is None:
        raise Http404
    return row


def _words() -> dict[str, str]:
    return {
        "sources": _("Sources"),
        "firstToken": _("First word in {seconds} s"),
        "total": _("{seconds} s in all"),
        "stopped": _("Stopped."),
        "broken": _("The connection was lost. Please try again."),
        "fellBack": _("Your own channel failed, so the platform's model is answering."),
        "tooManyImages": _("A message can have at most %(limit)d images.") % {"limit": settings.MAX_IMAGES},
        "badImage": _("{name} cannot be read as an image. Use PNG, JPEG or WebP."),
        "removeImage": _("Remove the image"),
        "group": _("Staff group"),
        "reason": _("Reason"),
        "unseen": _("The visitor does not see this note."),
    }
