"""What `meow serve --demo` sets up and prints."""

import json

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from apps.agents import keys
from apps.agents.actions import issue_key
from apps.agents.models import ApiKey
from apps.common.ids import derived_id
from apps.providers.channels import channels_for_turn
from apps.tenants.actions import create_login, create_tenant
from apps.tenants.audit import Actor
from apps.tenants.models import Tenant

ACTOR = Actor(derived_id("demo shop"), "demo")
QUESTION = "你好，你能做什么？"


def prepare_demo(origin: str) -> str:
    """Makes the staff login and the sample shop once, and returns what to tell the operator."""
    # Derived from the installation's secret, so every start can print the same key without storing it.
    key = keys.PREFIX + salted_hmac("demo key", "", settings.SECRET_KEY, algorithm="sha256").hexdigest()[:48]
    if Tenant.objects.filter(pk=ACTOR.tenant_id).exists():
        lines = ["The logins were shown on the first start. `meow changepassword USERNAME` sets a new password."]
    else:
        lines = _create(key, origin)
    lines.append(f"API reference  {origin}/docs")
    if ApiKey.objects.for_tenant(ACTOR.tenant_id).filter(digest=keys.digest_of(key), revoked_at=None).exists():
        body = json.dumps({"text": QUESTION, "session_id": "demo"}, ensure_ascii=False)
        curl = f"curl -N {origin}/v1/agent -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
        lines += [f"API key        {key}", "", "Try it:", f"{curl} -d '{body}'"]
    else:
        lines.append("The demo's key has been revoked. `meow createtenant NAME` makes a tenant with a new key.")
    if not channels_for_turn(ACTOR.tenant_id, None):
        lines += ["", "No model is set up yet. Copy .env.example to .env, fill in the MEOW_LLM_ lines and start again."]
    return "\n".join(["", *lines, ""])


@transaction.atomic
def _create(key: str, origin: str) -> list[str]:
    staff = create_login("admin", staff=True)
    _, owner = create_tenant(ACTOR.name, {"name": "喵喵小铺 Demo"}, ACTOR.tenant_id)
    issue_key(ACTOR, {"name": "demo"}, key)
    return [
        "These passwords are shown only now.",
        f"Staff admin    {origin}/admin/  username: {staff.user.username}  password: {staff.password}",
        f"Shop's owner   username: {owner.user.username}  password: {owner.password}",
    ]
