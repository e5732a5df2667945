from django.http import HttpRequest, HttpResponseBase

from apps.agents.keys import authenticate, unauthorised
from apps.agents.profile import load_profile
from apps.agents.turn.loop import run_turn
from apps.agents.turn.request import Caller, TurnRequest, resolve_turn, usable_channels
from apps.common import database
from apps.common.errors import wrong_method
from apps.common.streaming import EventStreamResponse
from apps.gateway.frames import encode
from apps.gateway.question import parse_question
from apps.tenants.limits import count_turn, open_stream


async def agent(request: HttpRequest) -> HttpResponseBase:
    if request.method != "POST":
        return wrong_method("POST")
    turn = await database.read(_admit, request)
    return EventStreamResponse(encode(run_turn(turn)), on_close=open_stream(turn.profile.tenant_id))


def _admit(request: HttpRequest) -> TurnRequest:
    """All the work before the model's call, in one hop off the event loop. Refusals go 401, 429, 400."""
    holder = authenticate(request.META.get("HTTP_AUTHORIZATION", ""))
    profile = load_profile(holder.tenant_id, holder.app_id)
    if profile is None:
        raise unauthorised()
    # The key's limit goes first, so that a key past it does not use up its tenant's.
    count_turn("key", holder.key_id, holder.key_rate_limit)
    count_turn("tenant", holder.tenant_id, profile.rate_limit)
    channels = usable_channels(profile)
    return resolve_turn(profile, channels, parse_question(request.body), Caller(key_id=holder.key_id))
