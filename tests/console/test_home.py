import re
from datetime import datetime
from zoneinfo import ZoneInfo

from apps.agents.models import DailyTurns
from apps.qiyu.visit import Source
from tests.support.knowledge import FAQS
from tests.support.model import fails
from tests.support.qiyu import Qiyu


def tile(page, label):
    return re.search(rf"<span>{label}</span><b>([^<]*)", page)[1]


def test_the_checklist_goes_away_when_it_is_done(tenant, platform, browse):
    owner = browse(tenant)
    assert "Four steps" in owner.get("/console/").text
    tenant.create(FAQS, question="运费多少", answer="十八元。")
    assert "Four steps" in owner.get("/console/").text
    tenant.ask()
    assert "Four steps" not in owner.get("/console/").text


def test_figures_are_by_app_and_local_day_and_leave_tests_out(tenant, platform, browse):
    tenant.update(timezone="Pacific/Kiritimati")
    tenant.ask()
    platform.script(fails(400))
    tenant.ask()
    app = tenant.create("/v1/apps", name="售后")["id"]
    qiyu = Qiyu(tenant, app_id=app)
    qiyu.ask("转人工")
    qiyu.ask("转人工", sourceType=Source.TEST.value)
    assert len(qiyu.calls(2)) == 2
    viewer = browse(tenant, "viewer")
    for query, expected in (("days=x&app=x", ["3", "1", "1"]), (f"days=1&app={app}", ["1", "0", "1"])):
        page = viewer.get(f"/console/?{query}").text
        assert [tile(page, label) for label in ("Questions", "Errors", "Hand-offs")] == expected
    assert {row.day for row in tenant.rows(DailyTurns)} == {datetime.now(ZoneInfo("Pacific/Kiritimati")).date()}


def test_troubles_are_shown_until_they_are_mended(tenant, platform, own, browse):
    owner = browse(tenant)
    tenant.use_provider(own)
    own.script(fails(401))
    tenant.ask()
    assert "Your own channel is failing" in owner.get("/console/").text
    tenant.ask()
    tenant.update(monthly_token_quota=1)
    qiyu = Qiyu(tenant)
    page = owner.get("/console/").text
    assert "Your own channel is failing" not in page and "100% of this month" in page
    qiyu.ask(robotId=404)
    qiyu.calls(1)
    assert "go to a person: 404." in owner.get("/console/").text
    qiyu.post(b"{}", headers={})
    qiyu.calls(2)
    assert "was refused" in owner.get("/console/").text
