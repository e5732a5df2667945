"""From an empty platform to a robot with a card, in Chromium, by what the pages say."""

from apps.tenants.actions import create_login
from tests.support.client import Api
from tests.support.model import calls, says

POLICY = "签收后七天内可以无理由退货。"
SCRIPT = "<img src=x onerror=alert(1)>"


def go(page, link):
    with page.expect_navigation():
        page.locator("#nav-sidebar-apps").get_by_role("link", name=link).click()


def add(page, link, **fields):
    go(page, link)
    with page.expect_navigation():
        page.locator("#header-inner a[href$='/add/']").click()
    for name, value in fields.items():
        if isinstance(value, dict):
            page.select_option(f"[name={name}]", **value)
        else:
            page.fill(f"[name={name}]", value)


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save], form.m-card button.m-primary").first.click()
    assert page.locator(".errornote, .errorlist, .errors").count() == 0, page.inner_text("#content")


def say(page, text):
    page.fill("#pg-text", text)
    page.press("#pg-text", "Enter")


def test_a_first_day(server, platform, open_page):
    staff = open_page(create_login("staff", staff=True).user)
    staff.goto("/admin/tenants/tenant/add/")
    staff.fill("[name=name]", "橘子商城")
    save(staff)
    username, password = staff.inner_text("#username"), staff.inner_text("#password")

    page = open_page()
    page.goto("/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    with page.expect_navigation():
        page.get_by_role("button", name="登录").click()

    go(page, "文档")
    page.set_input_files("[type=file]", {"name": f"退货{SCRIPT}.txt", "mimeType": "", "buffer": POLICY.encode("gbk")})
    page.locator("#result_list .m-badge", has_text="可用").wait_for()

    go(page, "调试对话")
    platform.script(says(f"七天内可退。{SCRIPT}"))
    say(page, "几天内可以退货？")
    page.get_by_text(f"七天内可退。{SCRIPT}").wait_for()
    citation = page.locator("a.pg-chip", has_text=SCRIPT)
    assert POLICY in page.request.get(citation.get_attribute("href")).text()

    add(page, "API 密钥", name="官网", app={"label": "整个工作空间"})
    save(page)
    consumer = Api(server.url, page.inner_text("#new-key"))
    assert consumer.ask("几天内可以退货？").one("kb_refs")
    go(page, "API 密钥")
    page.get_by_role("link", name="官网").click()
    page.click("a[href$='/delete/']")
    with page.expect_navigation():
        page.click("[name=confirmed]")
    assert consumer.post_turn().status_code == 401

    add(page, "卡片", name="新品", description="访客问新品时")
    page.locator("#card-builder section").first.get_by_role("button", name="商品").click()
    page.fill("[data-place='cards[0].data[0].title'] input", f"猫粮{SCRIPT}")
    page.select_option("[data-place='cards[0].data[0].action'] select", "1")
    save(page)
    add(page, "应用", name="客服")
    save(page)
    add(page, "七鱼连接", name="主账号", secret="secret")
    save(page)
    add(page, "机器人", robot_id="7", connection={"label": "主账号"}, app={"label": "客服"})
    save(page)

    go(page, "调试对话")
    with page.expect_navigation():
        page.click("a[href='?robot=']")
    platform.script(calls(("send_card", {"name": "新品"})), says("请看"))
    say(page, "有新品吗")
    page.locator(".cv-goods", has_text=f"猫粮{SCRIPT}").wait_for()
