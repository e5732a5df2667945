import re

import pytest

from apps.agents.actions import save_persona
from apps.agents.models import Persona
from apps.agents.versions import MAX_VERSIONS, versions_of

APP = {"name": "app", "knowledge": "all", "tools": "all"}


def in_effect(browser, path):
    panel = browser.get(path).text.split('id="effective"')[1].split("</aside>")[0]
    return " ".join(re.sub("<.*?>", " ", panel).split())


def test_the_page_shows_what_a_turn_uses_and_zero_and_off_are_values(tenant, browse, own):
    tenant.use_provider(own, models=["first", "second"])
    editor, app = browse(tenant, "editor"), tenant.new_app()
    page, persona = f"/console/apps/{app.app_id}/", tenant.create("/v1/personas", name="p", prompt="Be brief.")
    defaults = {"default_persona": persona["id"], "model": "second", "thinking": "True"}
    assert not editor.submit("/console/model-settings/", **defaults, temperature="3")
    assert editor.submit("/console/model-settings/", **defaults, temperature="0.7")
    shown = in_effect(browse(tenant, "viewer"), page)
    for value in ("Be brief.", "second", "Turned on", "0.7"):
        assert f"From the model settings {value}" in shown

    assert editor.submit(page, **APP, thinking="False", temperature="0")
    tenant.use_provider(own, models=["third"])
    shown = in_effect(editor, page)
    assert "thinking Set in this App Turned off" in shown and "Temperature Set in this App 0 " in shown
    assert "default third" in shown and "second is chosen, but" in shown
    assert app.ask().reply
    assert (own.last["model"], own.last["temperature"]) == ("third", 0)
    assert '<option value="False" selected' in editor.get(page).text


def test_saving_the_form_in_a_browser_never_widens_access(tenant, open_page):
    collection = tenant.create("/v1/kb/collections", name="gone")
    app = tenant.create("/v1/apps", name="a", system_prompt="a\nb", collection_ids=[collection["id"]], temperature=0)
    tenant.delete(f"/v1/kb/collections/{collection['id']}")
    page = open_page(tenant.owner.user)
    page.goto(f"/console/apps/{app['id']}/")
    tenant.patch(f"/v1/apps/{app['id']}", tools_enabled=[])  # while the page still shows every tool
    page.fill("[name=name]", "<script>alert(1)</script>")
    page.get_by_role("button", name="保存", exact=True).click()
    page.get_by_role("link", name="<script>alert(1)</script>").wait_for()
    saved = tenant.get(f"/v1/apps/{app['id']}")
    assert [saved[name] for name in ("collection_ids", "tools_enabled", "temperature")] == [[], [], 0]
    assert saved["system_prompt"] == "a\nb"


def test_another_tenants_collection_cannot_be_chosen(tenant, new_tenant, browse):
    theirs = new_tenant().create("/v1/kb/collections", name="theirs")
    assert not browse(tenant).submit("/console/apps/add/", **APP | {"knowledge": "chosen"}, collections=theirs["id"])


def test_an_app_for_qiyu_starts_without_web_search(tenant, browse):
    editor = browse(tenant, "editor")
    assert re.search('name="for_qiyu"[^>]*checked', editor.get("/console/apps/add/?for=qiyu").text)
    assert editor.submit("/console/apps/add/", **APP, for_qiyu="on")
    assert tenant.get("/v1/apps")["results"][0]["tools_enabled"] == ["calculator", "get_time"]


@pytest.mark.parametrize(("kind", "field"), [("apps", "system_prompt"), ("personas", "prompt")])
def test_a_prompt_changed_over_rest_can_be_restored(tenant, browse, kind, field):
    row, other = (tenant.create(f"/v1/{kind}", name="n", **{field: "<b>one</b>"})["id"] for _ in range(2))
    tenant.patch(f"/v1/{kind}/{row}", **{field: "two"})
    tenant.patch(f"/v1/{kind}/{row}", name="renamed")
    editor, page = browse(tenant, "editor"), f"/console/{kind}/{row}/versions/"
    text = editor.get(page).text
    (earlier,) = re.findall('name="version" value="(.*?)"', text)
    assert "&lt;b&gt;one" in text
    misplaced = {"version": earlier, "csrfmiddlewaretoken": editor.cookies["csrftoken"]}
    assert editor.post(f"/console/{kind}/{other}/versions/", data=misplaced).status_code == 404
    assert editor.submit(page, version=earlier)
    assert tenant.get(f"/v1/{kind}/{row}")[field] == "<b>one</b>"
    text = browse(tenant, "viewer").get(page).text
    assert ">two<" in text and editor.user.username in text and 'name="version"' not in text


def test_only_the_newest_versions_are_kept(tenant):
    persona = Persona(tenant_id=tenant.id)
    for number in range(MAX_VERSIONS + 2):
        save_persona(tenant.actor, persona, {"name": "p", "prompt": str(number)})
    assert [int(version.text) for version in versions_of(persona)] == list(range(MAX_VERSIONS + 1, 1, -1))
