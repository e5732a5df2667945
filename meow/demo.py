"""What `meow serve --demo` sets up and prints."""

import json
import sys

from django.conf import settings
from django.db import transaction
from django.utils.crypto import salted_hmac

from apps.agents import keys
from apps.agents.actions import issue_key
from apps.agents.models import ApiKey
from apps.common.ids import derived_id
from apps.knowledge.ingestion.documents import ingest
from apps.knowledge.ingestion.leases import take
from apps.knowledge.models import Job
from apps.providers.channels import channels_for_turn
from apps.qiyu.models import Connection
from apps.tenants.actions import create_login, create_tenant
from apps.tenants.audit import Actor
from apps.tenants.models import Tenant
from meow import demo_shop

ACTOR = Actor(derived_id("demo shop"), "demo")
_NO_MODEL = (
    "No model is set up yet, so answers are quoted from the shop's knowledge. For a model, copy .env.example to .env, "
    "fill in the MEOW_LLM_ lines and start again."
)


def prepare_demo(origin: str) -> str:
    """Makes the staff login and the sample shop once, and returns what to tell the operator."""
    # Derived from the installation's secret, so every start can print the same key without storing it.
    key = keys.PREFIX + salted_hmac("demo key", "", settings.SECRET_KEY, algorithm="sha256").hexdigest()[:48]
    if Tenant.objects.filter(pk=ACTOR.tenant_id).exists():
        lines = ["The logins were shown on the first start. `meow changepassword USERNAME` sets a new password."]
        lines += [f"Staff admin    {origin}/admin/", f"Shop's console {origin}/console/"]
    else:
        lines = _create(key, origin)
        _ingest_now()
    lines.append(f"API reference  {origin}/docs")
    if ApiKey.objects.for_tenant(ACTOR.tenant_id).filter(digest=keys.digest_of(key), revoked_at=None).exists():
        body = json.dumps({"text": demo_shop.QUESTION, "session_id": "demo"}, ensure_ascii=False)
        curl = f"curl -N {origin}/v1/agent -H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
        lines += [f"API key        {key}", "", "Try it:", f"{curl} -d '{body}'"]
        lines += [
            "",
            "As a 七鱼 visitor:",
            f"{sys.argv[0]} qiyu-call --port {origin.rpartition(':')[2]} 有什么推荐 转人工",
        ]
    else:
        lines.append("The demo's key has been revoked. `meow createtenant NAME` makes a tenant with a new key.")
    if not channels_for_turn(ACTOR.tenant_id, None):
        lines += ["", _NO_MODEL]
    return "\n".join(["", *lines, ""])


@transaction.atomic
def _create(key: str, origin: str) -> list[str]:
    staff = create_login("admin", staff=True)
    _, owner = create_tenant(ACTOR.name, {"name": "喵喵小铺 Demo"}, ACTOR.tenant_id)
    issue_key(ACTOR, {"name": "demo"}, key)
    demo_shop.stock(ACTOR)
    return [
        "These passwords are shown only now.",
        f"Staff admin    {origin}/admin/  username: {staff.user.username}  password: {staff.password}",
        f"Shop's console {origin}/console/  username: {owner.user.username}  password: {owner.password}",
    ]


def qiyu_connection() -> Connection | None:
    return Connection.objects.for_tenant(ACTOR.tenant_id).order_by("id").first()


def _ingest_now() -> None:
    """So that the printed `curl` gets its answer before any worker has started. Vectors follow later."""
    for job in Job.objects.for_tenant(ACTOR.tenant_id).filter(kind=Job.Kind.INGEST):
        if lease := take(job):
            ingest(lease, embed=False)
