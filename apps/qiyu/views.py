"""The endpoint that 七鱼 calls."""

import asyncio
import logging
from contextlib import aclosing

from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, JsonResponse

from apps.agents.keys import unauthorised
from apps.common import database
from apps.common.encryption import UnreadableSecretError
from apps.common.errors import OUTAGES, RefusalError, unavailable, wrong_method
from apps.common.interruption import interruption_in
from apps.common.logs import note_tenant
from apps.common.streaming import EventStreamResponse
from apps.qiyu import call_log, repeats
from apps.qiyu.dialogue import Dialogue
from apps.qiyu.messages import Message, Reply, encode, replay
from apps.qiyu.models import HandOff, SeenQuestion
from apps.qiyu.setups import Account, last_known_account, load_account
from apps.qiyu.signing import SignatureError, verify
from apps.qiyu.visit import Visit, parse_visit
from apps.tenants.limits import open_stream

logger = logging.getLogger(__name__)

_ADMISSION_SECONDS = 5  # a database that takes longer is as good as down


async def endpoint(request: HttpRequest, token: str) -> HttpResponseBase:
    if request.method in ("GET", "HEAD"):  # 七鱼 checks the address this way
        return JsonResponse({"code": 200})
    if request.method != "POST":
        return wrong_method("GET, POST")
    try:
        async with asyncio.timeout(_ADMISSION_SECONDS):
            account, is_reachable = await database.read(load_account, token), True
    except (*OUTAGES, TimeoutError):
        account, is_reachable = last_known_account(token), False
        if account is None:
            raise unavailable() from None
    if account is None:
        raise unauthorised()
    note_tenant(account.tenant_id)
    try:
        checksums = _verify(account, request)
        visit = await _parse(account, request, checksums)
        question = repeats.seen_question(account, visit)
        is_new = await _claim(checksums, request.body, question) if is_reachable else None
    except SignatureError as error:
        call_log.note_refusal(account, error.cause, error.details, request.headers)
        raise unauthorised() from None

    over_limit, on_close = "", lambda: None
    if is_new is None:
        reply = replay(_without_database(account, visit))
    elif is_new:
        try:
            on_close = open_stream(account.tenant_id)
        except RefusalError as refusal:
            over_limit = refusal.message
        reply = _answer(account, visit, question, over_limit)
    else:
        reply = _answer_again(account, visit, question)
    # If 七鱼 hangs up it will ask again, and must then get this answer.
    return EventStreamResponse(encode(reply, visit.session_id), on_close, outlives_client=True, comments=False)


def _verify(account: Account, request: HttpRequest) -> set[str]:
    try:
        secret = account.app_secret.reveal()
    except UnreadableSecretError:
        raise SignatureError("unreadable_secret") from None
    try:
        query = request.GET.dict() if request.META["QUERY_STRING"] else {}
    except SuspiciousOperation:
        query = {}
    return verify(secret, request.headers, query, request.body)


async def _parse(account: Account, request: HttpRequest, checksums: set[str]) -> Visit:
    try:
        return parse_visit(request.body)
    except ValueError as error:
        await _claim(checksums, request.body, None)  # else the signature would be left over for another body
        problem = str(error)[:200].replace("\0", "")
        call_log.note_refusal(account, "malformed", {"problem": problem}, request.headers)
        raise RefusalError(400, f"bad request body: {problem}") from None


async def _claim(checksums: set[str], body: bytes, question: SeenQuestion | None) -> bool | None:
    try:
        async with asyncio.timeout(_ADMISSION_SECONDS):
            return await database.write(repeats.claim, checksums, body, question)
    except (*OUTAGES, TimeoutError) as outage:
        logger.error("The database is unavailable: %r", outage)
        return None


async def _answer(account: Account, visit: Visit, question: SeenQuestion, over_limit: str) -> Reply:
    dialogue = Dialogue(account, visit, over_limit)
    answer = repeats.under_way[question.id] = asyncio.get_running_loop().create_future()
    try:
        async with aclosing(dialogue.reply()) as reply:
            async for item in reply:
                yield item
    finally:
        if not dialogue.messages:
            dialogue.draft.hand_off(HandOff.Reason.FAILURE, "cut_off")
            dialogue.conclude()
        answer.set_result(dialogue.messages)
        del repeats.under_way[question.id]
        database.write_later(_store, account, visit, question, dialogue)


async def _answer_again(account: Account, visit: Visit, question: SeenQuestion) -> Reply:
    try:
        messages = await repeats.earlier_answer(question)
    except OUTAGES:
        messages = None
    except asyncio.CancelledError as cancellation:
        if not interruption_in(cancellation):
            raise
        messages = None
    outcome = {"outcome": "repeated"} if messages else {"outcome": "failure", "details": {"detail": "cut_off"}}
    database.write_later(call_log.note, account, {"refused": False, "robot_id": visit.robot_id, **outcome})
    async for item in replay(messages or _without_database(account, visit)):
        yield item


def _without_database(account: Account, visit: Visit) -> list[Message]:
    """A hand-off that gives nothing away, so it is safe although a replay could not be ruled out."""
    dialogue = Dialogue(account, visit)
    dialogue.conclude()
    return dialogue.messages


@transaction.atomic
def _store(account: Account, visit: Visit, question: SeenQuestion, dialogue: Dialogue) -> None:
    draft = dialogue.draft
    repeats.keep_answer(question, dialogue.messages)
    dialogue.store()
    details = {"detail": draft.detail} if draft.reason in call_log.DETAILED else {}
    fields = {"outcome": draft.reason or "answered", "details": details, "turn_id": draft.turn_id}
    call_log.note(account, {"refused": False, "robot_id": visit.robot_id, **fields})
