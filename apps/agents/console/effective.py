"""What a turn would use right now, and from where, in words."""

from dataclasses import dataclass
from uuid import UUID

from django.http import Http404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.agents.profile import Level, Profile, load_profile
from apps.agents.turn.request import usable_channels
from apps.common.errors import RefusalError
from apps.providers.channels import Channel
from apps.providers.dialects import DIALECTS

_LEVELS = {
    Level.APP: gettext_lazy("Set in this App"),
    Level.APP_PERSONA: gettext_lazy("From this App's persona"),
    Level.TENANT: gettext_lazy("From the model settings"),
    Level.DEFAULT: gettext_lazy("Built-in default"),
}


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    value: str
    source: str = ""
    note: str = ""
    warning: str = ""


def profile_of(tenant_id: UUID, app_id: UUID | None = None) -> Profile:
    if profile := load_profile(tenant_id, app_id):
        return profile
    raise Http404


def effective_lines(profile: Profile) -> dict[str, Line]:
    try:
        channel = next(iter(usable_channels(profile)), None)
        missing = _("There is no model yet. An owner can add one under Own channel.")
    except RefusalError as refusal:
        channel, missing = None, refusal.message
    thinking = profile.resolve_thinking()
    return {
        "prompt": _prompt(profile),
        "model": _model(profile, channel) if channel else Line(_("Model"), _("No model"), warning=missing),
        "thinking": Line(_("Deep thinking"), on_or_off(profile.thinking), str(_LEVELS[thinking.level])),
        "temperature": _temperature(profile, channel),
    }


def on_or_off(value: bool) -> str:
    return _("Turned on") if value else _("Turned off")


def _prompt(profile: Profile) -> Line:
    text, level = profile.resolve_prompt()
    is_replaceable = level in (Level.TENANT, Level.DEFAULT)
    note = _("An API call that names a persona of its own gets that one instead.") if is_replaceable else ""
    return Line(_("Prompt"), text, str(_LEVELS[level]), note)


def _model(profile: Profile, channel: Channel) -> Line:
    wanted, level = profile.resolve_model()
    model = channel.model_for(wanted)
    note = _("Runs on your own channel.") if channel.is_own else _("Runs on the platform's channel.")
    if model == wanted:
        return Line(_("Model"), model, str(_LEVELS[level]), note)
    warning = _("%(model)s is chosen, but this channel does not list it.") % {"model": wanted} if wanted else ""
    return Line(_("Model"), model, _("The channel's default"), note, warning)


def _temperature(profile: Profile, channel: Channel | None) -> Line:
    value, level = profile.resolve_temperature()
    label, source = _("Temperature"), str(_LEVELS[level])
    if value is None:
        return Line(label, _("Left to the model"), source)
    warning = ""
    if channel:
        dialect, model = DIALECTS[channel.dialect], channel.model_for(profile.model)
        switch = dialect.switch(profile.thinking, model, profile.tools_enabled != [])
        sent = dialect.temperature_field(value, model, switch).get("temperature")
        if sent is None:
            warning = _("This model takes no temperature with these settings, so none is sent.")
        elif sent != value:
            warning = _("This provider allows at most %(limit)s, so that is sent.") % {"limit": f"{sent:g}"}
    return Line(label, f"{value:g}", source, warning=warning)
