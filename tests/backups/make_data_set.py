"""Usage: python -m tests.backups.make_data_set VERSION

Stores VERSION.zip, a backup with a row of every model, and VERSION.json, what a test needs to know about it.
A released version's data set is never made again: later migrations are held to it.
"""

import json
import os
import sys
import uuid
from pathlib import Path

import django

from tests.support.deployment import Deployment, is_developer_setting
from tests.support.embedder import ScriptedEmbedder
from tests.support.knowledge import ABOUT_SHIPPING, SHIPPING, embedded, ready, upload
from tests.support.mock_server import MockServer
from tests.support.model import ScriptedModel

DATA_SETS = Path(__file__).with_name("data_sets")
KEY = "a key for the stored data sets alone"


def use_the_service(deployment, model, shop):
    from tests.support.furnishing import furnish
    from tests.support.qiyu import Qiyu
    from tests.support.tenants import TenantApi

    tenant = TenantApi.new(deployment.url)
    furnish(tenant, model, shop, "喵")
    document_id = ready(tenant, upload(tenant, "运费.txt", SHIPPING.encode()).json()["id"])
    tenant.delete(f"/v1/kb/faqs/{tenant.create('/v1/kb/faqs', question='旧', answer='旧')['id']}")
    embedded(tenant)
    tenant.ask(ABOUT_SHIPPING, session_id="stored")
    qiyu = Qiyu(tenant, group_id=2**53 - 1)
    qiyu.ask("转人工", questionUid="stored")
    qiyu.hand_offs()
    qiyu.calls()
    return tenant, document_id


def add_the_rest(tenant):
    from django.apps import apps
    from django.contrib.admin.models import LogEntry
    from django.contrib.auth.models import Group, Permission
    from django.db.models import JSONField, Value
    from django.utils import timezone

    from apps.agents.models import AgentSettings, App
    from apps.insights.models import Alert, AlertDelivery, AlertDestination
    from apps.knowledge.actions.documents import add_document
    from apps.knowledge.contents import Content
    from apps.knowledge.ingestion.leases import take
    from apps.knowledge.models import Job
    from apps.providers.models import PlatformChannel, key_fields
    from apps.tenants.operations import Heartbeat, SiteSettings, TenantDeletion

    user, owned = tenant.owner.user, {"tenant_id": tenant.id}
    group, permission = Group.objects.create(name="group"), Permission.objects.first()
    group.permissions.add(permission)
    user.groups.add(group)
    user.user_permissions.add(permission)
    LogEntry.objects.create(user=user, action_flag=1, object_repr="喵")
    SiteSettings().save()
    AgentSettings(**owned, temperature=0.1 + 0.2).save()
    channel = {"name": "spare", "base_url": "http://127.0.0.1:9/v1", "models": ["spare"], "enabled": False}
    PlatformChannel.objects.create(**channel, **key_fields("sk-s3cret-1111"))
    Heartbeat.beat()
    TenantDeletion.objects.create(id=uuid.uuid4(), name="gone", ordered_by="staff", due_at=None)
    (destination := AlertDestination(**owned, name="mail", kind="email", email="shop@example.com")).save()
    (alert := Alert(**owned, kind="quota_low", subject="2027-01")).save()
    AlertDelivery(**owned, alert=alert, destination=destination, due_at=None).save()
    tenant.rows(App).filter(name="喵").update(tools_enabled=Value(None, JSONField()))
    unfinished = add_document(tenant.actor, {}, Content(text="发票随包裹寄出。"))
    take(tenant.rows(Job).get(pk=unfinished.pk))
    tenant.rows(Job).update(due_at=timezone.now().replace(month=1, year=2999))
    models = apps.get_models(include_auto_created=True)
    empty = [model for model in models if model.__name__ != "Session" and not model._base_manager.exists()]
    assert not empty, f"Give these a row: {empty}"
    return str(unfinished.pk)


def main(version):
    with (
        ScriptedModel() as model,
        ScriptedEmbedder() as embedder,
        MockServer() as shop,
        Deployment(MEOW_ENCRYPTION_KEY=KEY, MEOW_OUTBOUND_ALLOW="127.0.0.1", **embedder.settings) as deployment,
    ):
        for name in filter(is_developer_setting, list(os.environ)):
            del os.environ[name]
        os.environ.update(deployment.settings, DJANGO_SETTINGS_MODULE="meow.settings")
        django.setup()
        tenant, document_id = use_the_service(deployment.start(worker=True), model, shop)
        deployment.stop()
        facts = {"key": tenant.key, "username": tenant.owner.user.username, "password": tenant.owner.password}
        facts |= {"document": document_id, "unfinished": add_the_rest(tenant)}
        DATA_SETS.mkdir(exist_ok=True)
        result = deployment.run("backup", DATA_SETS / f"{version}.zip")
        assert result.returncode == 0, result.stderr
        (DATA_SETS / f"{version}.json").write_text(json.dumps(facts, indent=2) + "\n")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
