from datetime import timedelta
from uuid import uuid4

from django.conf import settings
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.sessions.models import Session
from django.utils import timezone

from apps.agents.models import DailyTurns, DailyUsage, LedgerEntry, Turn
from apps.common.ids import first_id_at
from apps.insights import batches, erasure, tasks
from apps.qiyu.models import Call, HandOff, SeenQuestion
from apps.tenants.actions import create_login
from apps.tenants.models import Tenant
from apps.tenants.operations import TenantDeletion
from tests.support.qiyu import Qiyu
from tests.support.waiting import eventually

FORGOTTEN = (Turn, HandOff, Call, SeenQuestion)


def talk(tenant, hours_ago):
    qiyu, recent = Qiyu(tenant), timezone.now()
    qiyu.ask()
    qiyu.ask("转人工")
    qiyu.calls(2)
    eventually(lambda: tenant.rows(SeenQuestion).exclude(messages="").filter(created_at__gte=recent).count() == 2)
    for model in FORGOTTEN:
        for row in eventually(tenant.rows(model).filter(created_at__gte=recent).all):
            then = row.created_at - timedelta(hours=hours_ago)
            older = first_id_at(then.timestamp()).int + row.pk.int % 2**60
            tenant.rows(model).filter(pk=row.pk).update(id=older, created_at=then)


def ids(tenant, *models):
    return [set(tenant.rows(model).values_list("pk", flat=True)) for model in models]


def test_only_older_conversations_of_a_tenant_who_asked_go(tenant, new_tenant, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 1)
    other = new_tenant()
    talk(other, 49)
    talk(tenant, 49)
    old = ids(tenant, *FORGOTTEN)
    talk(tenant, 0)
    kept = [now - gone for now, gone in zip(ids(tenant, *FORGOTTEN), old, strict=True)]
    books, others = ids(tenant, LedgerEntry, DailyUsage, DailyTurns), ids(other, Turn, HandOff, Call)
    assert all(kept + books + others)
    for days in (3, 2, 2):
        tenant.patch("/v1/settings", retention_days=days)
        tasks.forget_expired()
        assert (ids(tenant, Turn)[0] >= old[0]) == (days == 3)
    assert ids(tenant, *FORGOTTEN) == kept
    assert (ids(tenant, LedgerEntry, DailyUsage, DailyTurns), ids(other, Turn, HandOff, Call)) == (books, others)


def test_the_period_is_set_in_the_console_or_the_api(tenant, browse):
    assert tenant.get("/v1/settings")["retention_days"] is None
    owner, fields = browse(tenant), {"name": "Shop", "timezone": "UTC"}
    for bad in (0, -1, 3651, "x"):
        tenant.expect(400, "PATCH", "/v1/settings", {"retention_days": bad})
        assert not owner.submit("/console/workspace/", **fields, retention_days=bad)
    assert owner.submit("/console/workspace/", **fields, retention_days=97)
    assert 'value="97"' in owner.get("/console/workspace/").text
    assert tenant.patch("/v1/settings", timezone="Asia/Tokyo")["retention_days"] == 97
    assert tenant.patch("/v1/settings", retention_days=None)["retention_days"] is None


def test_expired_log_ins_go(server):
    for key, days in (("expired", -1), ("current", 1)):
        Session.objects.create(pk=key, expire_date=timezone.now() + timedelta(days=days))
    tasks.forget_expired()
    assert [session.pk for session in Session.objects.filter(pk__in=["expired", "current"])] == ["current"]


def test_a_deleted_tenant_leaves_djangos_admin_log(tenant, new_tenant):
    staff, other = create_login("staff", staff=True).user, new_tenant()
    for row in (Tenant.objects.get(pk=tenant.id), tenant.owner.user, other.owner.user):
        LogEntry.objects.log_actions(staff.pk, [row], CHANGE)
    erasure.delete_tenant(tenant.actor)
    eventually(lambda: [entry.object_id for entry in staff.logentry_set.all()] == [str(other.owner.user.pk)])


def test_a_web_node_removes_the_indexes_of_a_deletion_that_it_missed(tenant):
    gone = TenantDeletion.objects.create(id=uuid4(), name="Gone", due_at=None)  # done, so no worker touches it
    left, kept = (settings.INDEX_DIR / "9" / f"{name}.1" for name in (gone.id, tenant.id))
    for folder in (kept, left):
        (folder / "segment").mkdir(parents=True)
    eventually(lambda: not left.exists(), patience=60)
    assert kept.exists()
