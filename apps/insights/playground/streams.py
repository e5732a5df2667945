"""The playground's two streams. Each takes the body and sends the events of the endpoint that it tries out."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.utils import translation
from django.utils.translation import gettext as _
from msgspec.structs import replace

from apps.agents.models import Turn
from apps.agents.profile import load_profile
from apps.agents.turn.loop import run_turn
from apps.agents.turn.request import Caller, TurnRequest, resolve_turn, usable_channels
from apps.common import database
from apps.common.errors import RefusalError, wrong_method
from apps.common.ids import derived_id
from apps.common.sse import json_line
from apps.common.streaming import EventStreamResponse
from apps.gateway import frames
from apps.gateway.question import parse_question
from apps.insights.causes import in_words
from apps.insights.playground.access import editor_of
from apps.qiyu import messages
from apps.qiyu.dialogue import Dialogue
from apps.qiyu.models import Robot
from apps.qiyu.setups import load_account
from apps.qiyu.visit import Source, parse_visit
from apps.tenants.limits import count_turn, open_stream
from apps.tenants.site.middleware import chosen_language


async def chat(request: HttpRequest, pk: UUID | None = None) -> HttpResponseBase:
    translation.activate(chosen_language(request.COOKIES))
    if request.method != "POST":
        return wrong_method("POST")
    turn = await database.read(_admit_chat, request, pk)
    return EventStreamResponse(frames.encode(run_turn(turn)), on_close=open_stream(turn.profile.tenant_id))


async def visit(request: HttpRequest, pk: UUID) -> HttpResponseBase:
    translation.activate(chosen_language(request.COOKIES))
    if request.method != "POST":
        return wrong_method("POST")
    robot, dialogue = await database.read(_admit_visit, request, pk)
    return EventStreamResponse(_visit_frames(robot, dialogue), on_close=open_stream(robot.tenant_id))


def _admit_chat(request: HttpRequest, app_id: UUID | None) -> TurnRequest:
    member = editor_of(request)
    profile = load_profile(member.tenant.id, app_id)
    if profile is None:
        raise _gone()
    count_turn("tenant", profile.tenant_id, profile.rate_limit)
    channels, question = usable_channels(profile), parse_question(request.body)
    conversation = derived_id("playground", profile.tenant_id, member.user.pk, app_id, question.session_id)
    return resolve_turn(profile, channels, question, Caller(Turn.Origin.TEST, conversation_id=conversation))


def _admit_visit(request: HttpRequest, pk: UUID) -> tuple[Robot, Dialogue]:
    member = editor_of(request)
    robot = Robot.objects.for_tenant(member.tenant.id).select_related("connection").filter(pk=pk).first()
    account = load_account(robot.connection.token) if robot else None
    if robot is None or account is None:
        raise _gone()
    try:
        sent = parse_visit(request.body)
    except ValueError as error:
        raise RefusalError(400, f"bad request body: {str(error)[:200]}") from None
    # Cut to a Long. Whatever the page sends, it reaches no session of a colleague's or of 七鱼's.
    session_id = derived_id("playground", member.user.pk, sent.session_id).int >> 65
    test = replace(sent, robot_id=robot.robot_id, source_type=Source.TEST, session_id=session_id)
    return robot, Dialogue(account, test)


async def _visit_frames(robot: Robot, dialogue: Dialogue) -> AsyncGenerator[bytes, None]:
    try:
        async with aclosing(messages.encode(dialogue.reply(), session_id=0)) as reply:
            async for frame in reply:
                yield frame
    finally:
        if dialogue.messages:  # an answer that the user stops is no hand-off
            database.write_later(transaction.atomic(dialogue.store))
    if dialogue.draft.reason:
        yield b"event:hand_off\ndata:%b\n\n" % json_line(_explain_hand_off(robot, dialogue))


def _explain_hand_off(robot: Robot, dialogue: Dialogue) -> dict[str, str]:
    """What a visitor is never told."""
    draft, last = dialogue.draft, dialogue.messages[-1]
    facts = {"reason": str(draft.reason.label) if draft.reason else "", "detail": in_words(draft.detail)}
    if last.type != "TRANSFER_AGENT":
        return {**facts, "title": _("Not handed off: it is outside working hours")}
    group_id = last.content["groupId"]
    name = next((group["name"] for group in robot.groups if group["id"] == group_id), "")
    group = f"{name} ({group_id})" if name else str(group_id or _("assigned by Qiyu"))
    return {**facts, "title": _("Handed off to a person"), "group": group}


def _gone() -> RefusalError:
    return RefusalError(404, _("There is nothing here. It may have been deleted."))
