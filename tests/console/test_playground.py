import io
import json
import re

from PIL import Image

from apps.agents.models import Turn
from apps.qiyu.models import HandOff
from apps.tenants.models import Membership
from tests.support.knowledge import FAQS
from tests.support.mock_server import STALL
from tests.support.model import DEFAULT_REPLY, calls, fails, says
from tests.support.qiyu import CARDS, ROBOT_ID, Qiyu, visit
from tests.support.waiting import eventually

PAGE = "/console/playground/"
CHAT = f"{PAGE}chat"
HELLO = {"text": "你好", "session_id": "s"}


def post(browser, path, body, **headers):
    if "csrftoken" not in browser.cookies:
        assert browser.get(PAGE).status_code == 200
    return browser.post(path, json=body, headers={"X-CSRFToken": browser.cookies["csrftoken"], **headers})


def events(response):
    assert response.status_code == 200, response.text
    return {name: json.loads(data) for name, data in re.findall(r"event: ?(\S+)\ndata: ?(\{.*)", response.text)}


def id_of(qiyu):
    return qiyu.robot_path.rpartition("/")[2]


def test_a_chat_is_a_test_with_a_memory_of_its_own(tenant, platform, browse):
    app = tenant.create("/v1/apps", name="a", system_prompt="只说喵")["id"]
    owner, editor = browse(tenant), browse(tenant, "editor")
    assert events(post(owner, CHAT, HELLO))["llm_end"]["reply"] == DEFAULT_REPLY
    post(owner, CHAT, {**HELLO, "text": "再见"})
    assert platform.dialogue == ["你好", DEFAULT_REPLY, "再见"]
    for browser, path in ((editor, CHAT), (owner, f"{CHAT}/{app}")):
        post(browser, path, HELLO)
        assert platform.dialogue == ["你好"]
    assert "只说喵" in platform.system_prompt
    assert [turn.origin for turn in tenant.rows(Turn)] == ["test"] * 4
    tenant.ask("你好", session_id="s")
    assert platform.dialogue == ["你好"]


def test_only_a_logged_in_editor_on_our_page_may_chat(tenant, platform, browse):
    viewer, editor = browse(tenant, "viewer"), browse(tenant, "editor")
    assert "Viewers cannot chat" in viewer.get(PAGE).text
    streams = {CHAT: HELLO, f"{PAGE}qiyu/{id_of(Qiyu(tenant))}": json.loads(visit())}
    for path, body in streams.items():
        assert "Your role" in post(viewer, path, body).json()["error"]
        assert "out of date" in post(editor, path, body, **{"X-CSRFToken": "x" * 32}).json()["error"]
        assert "out of date" in post(editor, path, body, Origin="https://example.com").json()["error"]
        assert editor.post(path, data=body).status_code == 415
        assert editor.get(path).status_code == 405
        assert post(editor, path, []).status_code == 400
    Membership.objects.across_tenants().filter(user=editor.user).delete()
    assert "no longer have access" in post(editor, CHAT, HELLO).json()["error"]
    editor.user.set_unusable_password()
    editor.user.save()
    assert "logged out" in post(editor, CHAT, HELLO).json()["error"]
    editor.cookies.delete("django_language")
    assert "登录已失效" in post(editor, CHAT, HELLO, **{"Accept-Language": "en"}).json()["error"]
    assert platform.requests == []


def test_apps_and_robots_of_others_are_not_found(tenant, new_tenant, browse):
    theirs, owner = Qiyu(new_tenant()), browse(tenant)
    assert post(owner, f"{CHAT}/{theirs.app_id}", HELLO).status_code == 404
    assert post(owner, f"{PAGE}qiyu/{id_of(theirs)}", json.loads(visit())).status_code == 404
    for query in (f"app={theirs.app_id}", f"robot={id_of(theirs)}", "app=x"):
        assert owner.get(f"{PAGE}?{query}").status_code == 404
    assert "Add a Qiyu robot first" in owner.get(f"{PAGE}?robot=").text


def test_the_rate_limit_and_the_quota_apply(tenant, platform, browse):
    owner = browse(tenant)
    tenant.update(monthly_token_quota=1)
    assert "llm_end" in events(post(owner, CHAT, HELLO))
    assert "quota" in post(owner, CHAT, HELLO).json()["error"]
    tenant.update(monthly_token_quota=None, rate_limit=1)
    assert 429 in [post(owner, CHAT, HELLO).status_code for _ in range(3)]


def test_a_hand_off_is_explained_and_stored_as_a_test(tenant, platform, browse):
    qiyu, owner = Qiyu(tenant, groups=[{"id": 2**62 + 1, "name": "售后"}]), browse(tenant)
    platform.script(calls(("transfer_to_human", {"reason": "要退款", "group": "售后"})))
    body = json.loads(visit("坏了", robotId=5, foreignId="v1"))
    told = events(post(owner, f"{PAGE}qiyu/{id_of(qiyu)}", body))["hand_off"]
    assert (told["group"], told["reason"], told["detail"]) == (f"售后 ({2**62 + 1})", "the model's decision", "要退款")
    (row,) = eventually(lambda: list(tenant.rows(HandOff)))
    assert (row.is_test, row.robot_id) == (True, ROBOT_ID)
    assert [(turn.origin, turn.visitor_id) for turn in tenant.rows(Turn)] == [("test", "v1")]


def test_chatting_in_a_browser(tenant, platform, own, open_page):
    tenant.create(FAQS, question="新疆运费多少", answer="十八元。")
    page, picture = open_page(tenant.owner.user), io.BytesIO()
    page.goto(PAGE)

    def say(text):
        page.fill("#pg-text", text)
        page.press("#pg-text", "Enter")

    assert page.locator(".pg-starter").all_inner_texts() == ["新疆运费多少"]
    page.fill("#pg-text", "nihao")
    page.dispatch_event("#pg-text", "keydown", {"key": "Enter", "isComposing": True})
    assert page.input_value("#pg-text") == "nihao"
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    with page.expect_file_chooser() as chooser:
        page.click("#pg-pick")
    chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": picture.getvalue()})
    page.wait_for_selector("#pg-images img")
    markup = "<img src=x onerror=alert(1)> [a](javascript:alert(1)) [b](/console/) ![c](https://example.com/c.png)"
    platform.script(calls(("calculator", {"expression": "9*2"})), says("**十八", f"元** {markup}"), says("且慢", STALL))
    say("新疆运费多少")
    page.wait_for_selector(".pg-times")
    assert "data:image/jpeg" in str(platform.dialogue[0])
    shown = page.locator(".m-markdown p *").evaluate_all("all => all.map((one) => [one.tagName, one.href])")
    assert shown == [["STRONG", None], ["A", "https://example.com/c.png"]]
    assert page.locator(".pg-chip.m-good").count() == 1
    assert "十八元。" in page.request.get(page.get_attribute("a.pg-chip", "href")).text()
    say("还有呢")
    page.wait_for_selector("text=且慢")
    page.click("#pg-stop")
    page.wait_for_selector("text=已停止")
    eventually(platform.requests[-1].hung_up.is_set)
    page.click("#pg-new")
    say("重来")
    page.wait_for_selector(".pg-times")
    assert len(platform.dialogue) == 1
    tenant.use_provider(own)
    own.script(fails(401))
    say("换一个")
    page.wait_for_selector(".pg-answer:has(.pg-times) >> text=已改由平台模型回答")

    buttons = {"type": "button", "numInRow": 1, "data": [{"title": "问问", "action": 1, "content": "在吗"}]}
    card = tenant.create(CARDS, name="menu", content={"cards": [buttons]})["id"]
    qiyu = Qiyu(tenant, format="html", rules=[{"keywords": ["菜单"], "reply": "请选", "card_id": card}])
    page.goto(f"{PAGE}?robot={id_of(qiyu)}")
    say("菜单")
    page.wait_for_selector(".pg-times")
    page.click("text=问问")
    page.wait_for_selector(f"text={DEFAULT_REPLY}")
    assert (own.dialogue[0], own.dialogue[1][:2], "在吗" in own.dialogue[2]) == ("菜单", "请选", True)
