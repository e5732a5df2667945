"""Checks the body of `POST /v1/agent`."""

import re
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from apps.agents.turn.request import Question
from apps.common.api import parse_json_object
from apps.common.errors import RefusalError

ANONYMOUS_SESSION = "anon"
_FIELDS = ("text", "session_id", "visitor_id", "persona", "persona_id", "images", "kb")
_IMAGE = re.compile(r"https://[^\s/?#]\S*+\Z|data:image/[\w.+=;-]{1,100};base64,\S", re.IGNORECASE)


def parse_question(raw: bytes) -> Question:
    body = parse_json_object(raw, _FIELDS)
    text = _string(body, "text", settings.MAX_TEXT_CHARS)
    if not text.strip():
        raise RefusalError(400, "text 不能为空")  # the contract's words
    persona = _string(body, "persona", settings.MAX_TEXT_CHARS)
    use_knowledge = body.get("kb")
    if not isinstance(use_knowledge, bool | None):
        raise RefusalError(400, _("kb must be true or false."))
    return Question(
        text=text,
        session_id=_identifier(body, "session_id") or ANONYMOUS_SESSION,
        visitor_id=_identifier(body, "visitor_id"),
        images=_images(body),
        persona=persona if persona.strip() else "",
        persona_id=_string(body, "persona_id", None),
        use_knowledge=use_knowledge is not False,
    )


def _string(body: dict[str, Any], name: str, limit: int | None) -> str:
    value = body.get(name)
    if not isinstance(value, str | None):
        raise RefusalError(400, _("%(name)s must be a string.") % {"name": name})
    value = (value or "").replace("\0", "")
    if limit and len(value) > limit:
        message = _("%(name)s is longer than the limit of %(limit)d characters.")
        raise RefusalError(400, message % {"name": name, "limit": limit})
    return value


def _identifier(body: dict[str, Any], name: str) -> str:
    value = body.get(name)
    return _string({name: str(value) if type(value) is int else value}, name, settings.MAX_SESSION_ID_CHARS)


def _images(body: dict[str, Any]) -> list[str]:
    images = body.get("images")
    if images is None:
        return []
    if not isinstance(images, list) or not all(isinstance(image, str) for image in images):
        raise RefusalError(400, _("images must be a list of strings."))
    if len(images) > settings.MAX_IMAGES:
        raise RefusalError(400, _("images holds more than the limit of %(limit)d.") % {"limit": settings.MAX_IMAGES})
    images = [image.replace("\0", "") for image in images]
    for position, image in enumerate(images):
        if not _IMAGE.match(image):
            message = _("images[%(position)d] must be an https:// URL or data:image/…;base64,….")
            raise RefusalError(400, message % {"position": position})
    return images
