import csv
import html
import io
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from apps.agents.models import Turn
from apps.common.errors import RefusalError
from apps.insights.search import Search
from apps.insights.transcripts import shown_turns, window_around
from apps.qiyu.models import HandOff, SeenQuestion
from apps.tenants.models import Tenant
from tests.support.model import calls, fails
from tests.support.qiyu import Qiyu

LIST = "/console/conversations/"
PHONE = "13812345678"


def store(tenant, questions, **fields):
    fields = {"conversation_id": tenant.id, "outcome": "completed", "iterations": 1, "total_ms": 1, **fields}
    return tenant.rows(Turn).bulk_create(Turn(tenant_id=tenant.id, question=text, **fields) for text in questions)


def found(browser, url=LIST, **query):
    response = browser.get(url, params=query or None)
    assert response.status_code == 200
    browser.page = response.text
    return re.findall(r'class="i-question">([^<]*)', response.text)


def test_each_condition_narrows_the_list(tenant, platform, browse):
    tenant.ask("Refund 退款", session_id="s1", visitor_id="v1")
    platform.script(fails(400))
    tenant.ask("100%", session_id="s2")
    app = tenant.create("/v1/apps", name="a")["id"]
    qiyu = Qiyu(tenant, app_id=app)
    qiyu.ask("转人工")
    qiyu.hand_offs()
    editor = browse(tenant, "editor")
    for query in ({"text": "refund"}, {"text": "退款"}, {"session": "s1"}, {"visitor": "v1"}):
        assert found(editor, **query) == ["Refund 退款"]
    for query in ({"text": "%"}, {"outcome": "failed"}):
        assert found(editor, **query) == ["100%"]
    for query in ({"app": app}, {"origin": "qiyu"}, {"hand_off": "any"}, {"hand_off": "keyword"}):
        assert found(editor, **query) == ["转人工"]
    assert len(found(editor, since="2020-01-01", until="2999-01-01")) == 3
    for query in ({"until": "2020-01-01"}, {"since": "2999-01-01"}, {"hand_off": "model"}):
        assert found(editor, **query) == [] and "Nothing matches" in editor.page
    for query in ({"since": "0001-01-01"}, {"text": "\0"}, {"before": "x"}, {"app": "x"}):
        assert found(editor, **query) == [] and 'role="alert"' in editor.page and "Nothing matches" not in editor.page


def test_a_search_that_stops_short_says_so_and_goes_on(tenant, browse):
    store(tenant, ["order 7", *["order 8"] * 500])
    viewer = browse(tenant, "viewer")
    assert found(viewer, text="order 7") == []
    assert "have not been searched yet" in viewer.page and "Nothing matches" not in viewer.page
    assert found(viewer, html.unescape(re.search(r'rel="next" href="([^"]*)', viewer.page)[1])) == ["order 7"]
    assert 'rel="next"' not in viewer.page


@pytest.mark.parametrize("masked", [False, True])
def test_steps_neither_skip_nor_repeat_and_an_export_is_whole_or_refused(tenant, monkeypatch, masked):
    monkeypatch.setattr("apps.insights.search._TEXT_STRETCH", 7)
    turns = store(tenant, ["a1" if number % 9 < 4 else "a2" for number in range(42)])
    wanted = sorted((turn.id for turn in turns if turn.question == "a1"), reverse=True)
    search = Search(Tenant.objects.get(pk=tenant.id), masked, text="a1")
    seen, before = search.step(3)
    while before:
        ids, before = search.step(3, before)
        seen += ids
    monkeypatch.setattr("django.conf.settings.MAX_EXPORT_TURNS", 20)
    assert seen == wanted == search.everything()
    monkeypatch.setattr("django.conf.settings.MAX_EXPORT_TURNS", 19)
    with pytest.raises(RefusalError, match=" 19 "):
        search.everything()


def test_a_long_conversation_is_read_in_windows_with_a_fixed_number_of_queries(tenant):
    turns = [*store(tenant, "a" * 40), *store(tenant, "b" * 40, outcome="failed")]
    ids = [turn.id for turn in sorted(turns, key=lambda turn: (turn.created_at, turn.id))]
    middle = tenant.rows(Turn).get(pk=ids[40])
    assert window_around(middle) == (ids[10:71], ids[9], ids[71])
    with CaptureQueriesContext(connection) as queries:
        assert len(list(shown_turns(tenant.id, ids, masked=True))) == 80
    assert len(queries) == 3


def test_viewers_neither_see_numbers_nor_find_them(tenant, platform, browse):
    platform.script(calls(("transfer_to_human", {"reason": f"回电 {PHONE}"})))
    qiyu = Qiyu(tenant)
    qiyu.ask(f"=我的电话 {PHONE}，订单 618", sessionId=int(PHONE), foreignId=f"u{PHONE}")
    qiyu.hand_offs()
    viewer, editor = browse(tenant, "viewer"), browse(tenant, "editor")
    for path, count in ((LIST, 2), (f"{LIST}{tenant.rows(Turn).get().id}/", 4), (f"{LIST}export/?format=csv", 4)):
        assert editor.get(path).text.count(PHONE) == count
        assert viewer.get(path).text.count("*******5678") == count and PHONE not in viewer.get(path).text
    for query in ({"text": "电话 138"}, {"text": "45678"}, {"session": PHONE}, {"visitor": f"u{PHONE}"}):
        assert (len(found(editor, **query)), len(found(viewer, **query))) == (1, 0)
        assert "5678，" not in viewer.get(f"{LIST}export/", params={**query, "format": "csv"}).text
    assert len(found(viewer, text="订单 618")) == 1
    (row,) = csv.DictReader(io.StringIO(viewer.get(f"{LIST}export/?format=csv").text))
    assert row["Question"] == "'=我的电话 *******5678，订单 618"
    cell = load_workbook(io.BytesIO(viewer.get(f"{LIST}export/").content)).active["F2"]
    assert (cell.value, cell.data_type) == (row["Question"][1:], "s")


def test_deleting_removes_the_text_everywhere_and_only_of_that_conversation(tenant, platform, browse):
    qiyu = Qiyu(tenant, rules=[{"keywords": ["VIP"], "transfer": True}])
    qiyu.ask("VIP", sessionId=int(PHONE))
    qiyu.ask("VIP", sessionId=2)
    qiyu.hand_offs(2)
    gone, kept = tenant.rows(Turn)
    path = f"{LIST}{gone.id}/delete/"
    assert browse(tenant, "viewer").get(path).status_code == 403
    assert browse(tenant, "editor").submit(path)
    assert list(tenant.rows(Turn)) == [kept]
    assert [row.conversation_id for row in tenant.rows(SeenQuestion)] == [kept.conversation_id]
    assert [bool(row.detail) for row in tenant.rows(HandOff)] == [False, True]
    assert tenant.get("/v1/audit")["results"][0]["target"] == "*******5678"
