"""Why a turn failed or fell back, in words."""

from django.utils.translation import gettext_lazy as _

from apps.providers.failures import Fault

_CAUSES = {
    "overloaded": _("The model's provider was overloaded."),
    "no_money": _("The account with the model's provider has no balance left."),
    "bad_key": _("The model's provider did not accept the key."),
    "refused": _("The model's provider refused the call."),
    "bad_request": _("The model could not handle this message."),
    "filtered": _("The provider's content filter stopped the answer."),
    "server_error": _("The model's provider had a fault."),
    "unreachable": _("The model's provider could not be reached."),
    "redirected": _("The channel's address redirects elsewhere."),
    "timed_out": _("The model did not start to answer in time."),
    "paused": _("The channel was being rested after several failures."),
    "bad_stream": _("The model's answer broke off or could not be read."),
    "stalled": _("The model stopped in the middle of its answer."),
    "too_long": _("The model's answer was too long."),
    "no_model": _("No model was set up."),
    "out_of_time": _("The answer took too long."),
    "silence": _("The visitor had waited too long without a word."),
    "shutdown": _("The server was restarting."),
    "internal": _("Something went wrong on our side."),
    "limit": _("A rate limit or the token quota was reached."),
    "unmapped": _("No App was set for this robot."),
    "empty": _("The model's answer was empty."),
    "cut_off": _("The connection closed before the answer was finished."),
    "suspended": _("The workspace was suspended."),
}
# A fallback is stored under the coarser reason that API clients are given.
_CAUSES |= {
    "retry_exhausted": _CAUSES["overloaded"],
    "upstream_4xx": _CAUSES["refused"],
    "upstream_5xx": _CAUSES["server_error"],
    "channel_unavailable": _CAUSES["unreachable"],
    "provider_error": _CAUSES["bad_stream"],
}

CHANNEL_FAILURES = {fault.label for fault in Fault if fault.blames_channel or fault is Fault.PAUSED}


def in_words(cause: str) -> str:
    return str(_CAUSES.get(cause, cause))
