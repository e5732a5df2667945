import html
import re

from tests.support.model import fails
from tests.support.qiyu import SECRET, Qiyu, signature, visit
from tests.support.waiting import eventually

LONG_ID = 2**63 - 1


def page_of(qiyu):
    return qiyu.robot_path.replace("/v1/", "/console/") + "/"


def test_a_connection_gives_its_url_and_keeps_its_secret(tenant, browse):
    editor = browse(tenant, "editor")
    assert not editor.submit("/console/qiyu/connections/add/", name="", secret=SECRET)
    assert SECRET not in editor.last.text and "Enter it once more" in editor.last.text
    assert editor.submit("/console/qiyu/connections/add/", name="店", secret=SECRET)
    path = editor.last.headers["location"]
    assert editor.submit(path, name="店铺", secret="")
    (connection,) = tenant.get("/v1/qiyu/connections")["results"]
    for page in (editor.get(path).text, browse(tenant, "viewer").get(path).text):
        assert connection["endpoint_url"] in page and "Qiyu cannot reach" in page and SECRET not in page
    editor.post(connection["endpoint_url"], content=visit(), headers=signature())
    tenant_calls = f"/v1/qiyu/connections/{connection['id']}/calls"
    assert eventually(lambda: tenant.get(tenant_calls)["results"])[0]["outcome"] == "unmapped"  # so the secret was kept


def test_calls_are_explained_and_an_unknown_robot_can_be_added(tenant, browse, platform):
    qiyu, editor = Qiyu(tenant), browse(tenant, "editor")
    qiyu.post(visit(), headers={"X-Odd": "private"})
    qiyu.ask(robotId=LONG_ID)
    platform.script(fails(400, code="content_filter"))
    qiyu.ask()
    tenant.update(suspended=True)
    qiyu.ask()
    tenant.update(suspended=False)
    qiyu.calls(4)
    page = editor.get(f"/console/qiyu/connections/{qiyu.connection_id}/").text
    assert all(words in page for words in ("no checksum", "x-odd", "content filter", "was suspended"))
    form = editor.get(html.unescape(re.search(r'href="([^"]+)">Add this robot', page)[1])).text
    assert f'value="{LONG_ID}"' in form and f'value="{qiyu.connection_id}" selected' in form


def test_a_refusal_names_the_row_and_the_column(tenant, browse):
    qiyu, editor = Qiyu(tenant), browse(tenant, "editor")
    robot = tenant.get(qiyu.robot_path)
    form = robot | {"connection": qiyu.connection_id, "app": qiyu.app_id, "rules-7-match": "contains"}
    for keywords, words in (("长" * 51, "Row 1, Keywords: This is too long"), ("发票", "Row 1: A rule needs a reply")):
        assert not editor.submit(page_of(qiyu), **form, **{"rules-7-keywords": keywords})
        assert words in editor.last.text and keywords in editor.last.text


def test_a_viewer_sees_rows_that_cannot_be_edited(tenant, browse):
    qiyu = Qiyu(tenant, groups=[{"name": "<售后>", "id": LONG_ID}])
    page = browse(tenant, "viewer").get(page_of(qiyu)).text
    assert 'value="&lt;售后&gt;"' in page and "data-list disabled" in page and "data-add" not in page


def test_only_an_own_connection_is_asked_for_groups(tenant, new_tenant, browse):
    editor = browse(tenant, "editor")
    editor.get("/console/qiyu/robots/add/")
    headers = {"X-Console": "1", "X-CSRFToken": editor.cookies["csrftoken"]}
    cases = {Qiyu(new_tenant()).connection_id: "Choose", "odd": "Choose", Qiyu(tenant).connection_id: "App Key"}
    for connection, words in cases.items():
        reply = editor.post("/console/qiyu/robots/groups/", data={"connection": connection}, headers=headers)
        assert words in reply.json()["error"]


def test_rows_are_edited_in_a_browser_and_the_rest_is_saved_as_it_was(tenant, open_page):
    card = tenant.create("/v1/qiyu/cards", name="卡", content={"cards": [{"type": "title", "content": "题"}]})
    rules = [{"keywords": ["删"], "reply": "x"}, {"keywords": ["a,b", "c"], "reply": "一\n二", "card_id": card["id"]}]
    qiyu = Qiyu(tenant, rules=rules, group_id=LONG_ID, hours=[{"days": [6, 7], "start": "09:00", "end": "24:00"}])
    before, page = tenant.get(qiyu.robot_path), open_page(tenant.owner.user)
    page.goto(page_of(qiyu))
    page.click("#id_rules li:first-child [data-remove]")
    page.click("#id_rules [data-add]")
    page.fill("[name=rules-2-keywords]", "退款\n\n退钱")
    page.fill("[name=rules-2-group_id]", str(LONG_ID))
    page.click("#id_rules li:last-child [data-up]")
    page.click("[name=_save]")
    page.wait_for_url("**/robots/")
    added = before["rules"][0] | {"keywords": ["退款", "退钱"], "reply": "", "transfer": True, "group_id": LONG_ID}
    assert tenant.get(qiyu.robot_path) == before | {"rules": [added, before["rules"][1]]}
