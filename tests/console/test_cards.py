import html
import json

import pytest

from apps.qiyu.console.card_blocks import BLOCKS

URL = "https://shop.example.com/a"
EVERY_KIND = {
    "cards": [
        {"type": "product", "data": [{"title": " 猫粮 ", "price": ""}, {"title": "猫砂", "action": 1}], "style": {}},
        {"type": "order", "orderId": "E1", "data": [{"title": "猫窝", "count": 0, "action": 0, "url": URL}]},
        {"type": "flow", "data": [{"title": "已发货", "subtitle": "一\n二", "current": 1}]},
        {"type": "button", "numInRow": 2, "data": [{"title": "找人", "action": 1, "content": "转人工"}]},
        {"type": "rich", "content": "<b>须知</b>", "style": {"divider": 1}},
        {"type": "image", "img": URL},
        {"type": "title", "content": "<script>alert(1)</script>"},
        {"type": "link", "content": "退货", "url": URL},
        {"type": "miniProgram", "appid": "wx1", "name": "店", "title": "详情", "thumburl": URL, "pagepath": "p"},
    ],
    "floatCards": [],
    "showStyle": 1,
    "cardLimit": 1,
}
LINK = {"type": "link", "content": "退货", "url": URL}
MAPPING = {"kind": "product", "each": "list", "title": "name", "price": "price", "subtitle": "of.another.kind"}


def add_card(tenant, content):
    return tenant.create("/v1/qiyu/cards", name="退货入口", content=content)


def post(browser, path, **fields):
    browser.get("/console/cards/add/")
    return browser.post(path, data={**fields, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({}, "Add at least one block"),
        (
            {"floatCards": [LINK, {"type": "product", "data": [{"title": "a"}, {"title": "b", "url": "shop"}]}]},
            "Side-scrolling cards › Block 2 (Products) › Item 2 › Link address: Enter a whole URL",
        ),
        ({"cards": [{"type": "button", "data": [{"title": "a", "action": 0}]}]}, "Item 1: Fill in the link address"),
        ({"cards": [LINK], "cardLimit": 0}, "Most shown at once: This must be at least 1."),
        ({"cards": [{"type": []}]}, "Wrong type"),
    ],
)
def test_a_refusal_keeps_the_draft_and_names_the_place(tenant, browse, content, words):
    editor = browse(tenant, "editor")
    assert not editor.submit("/console/cards/add/", name="卡", content=json.dumps(content))
    assert words in editor.last.text and json.dumps(content) in html.unescape(editor.last.text)


def test_a_viewer_gets_the_list_and_the_preview_only(tenant, browse):
    card = add_card(tenant, EVERY_KIND)
    viewer = browse(tenant, "viewer")
    listing = viewer.get("/console/cards/").text
    assert "WeChat mini program" in listing and "猫砂 · 猫窝" in listing
    page = viewer.get(f"/console/cards/{card['id']}/").text
    assert 'data-cards="card-content"' in page and "card-builder" not in page


def test_choosing_and_removing_a_faqs_card(tenant, browse):
    card = add_card(tenant, {"cards": [LINK]})
    faq = tenant.create("/v1/kb/faqs", question="怎么退货", answer="七天内")
    editor, path = browse(tenant, "editor"), f"/console/faq-cards/{faq['id']}/"
    for choice in (card["id"], card["id"], "no such card"):
        page = editor.get(post(editor, path, card=choice).headers["location"]).text
        assert [link["card_id"] for link in tenant.get("/v1/qiyu/faq-cards")["results"]] == [card["id"]]
    assert "could not be chosen" in page and f'value="{card["id"]}" selected' in page
    post(editor, path, card="")
    assert tenant.get("/v1/qiyu/faq-cards")["results"] == []


def test_a_tools_mapping_is_previewed_saved_and_deleted(tenant, browse):
    tool = tenant.create("/v1/tools", name="find_goods", description="查商品", url=URL)
    editor, path = browse(tenant, "editor"), f"/console/tool-cards/add/{tool['id']}/"
    for sample, shown in [
        ('{"list": [{"name": "Tuna", "price": 5.5}]}', '"title": "Tuna", "price": "5.5"'),
        ('{"rows": []}', "This finds no rows in the reply."),
        ("[" * 5000, "It must be valid JSON."),
    ]:
        assert not editor.submit(path, **MAPPING, sample=sample, preview="")
        assert shown in editor.last.text
    assert not editor.submit(path, **MAPPING | {"price": "a["})
    assert "This is not valid JMESPath" in editor.last.text and "fields.price" not in editor.last.text
    assert editor.submit(path, **MAPPING)
    (link,) = tenant.get("/v1/qiyu/tool-cards")["results"]
    assert link["mapping"] == {"kind": "product", "each": "list", "fields": {"title": "name", "price": "price"}}
    path = f"/console/tool-cards/{link['id']}/"
    assert path in editor.get(editor.last.headers["location"]).text and 'value="list"' in editor.get(path).text
    assert editor.submit(f"{path}delete/")
    assert tenant.get("/v1/qiyu/tool-cards")["results"] == []


def test_the_builder(tenant, open_page):
    assert {block["type"] for block in EVERY_KIND["cards"]} == set(BLOCKS)
    card = add_card(tenant, EVERY_KIND)
    page = open_page(tenant.owner.user)
    page.route(URL, lambda route: route.fulfill(status=404))

    def saved():
        with page.expect_navigation():
            page.click("[name=_continue]")
        return tenant.get(f"/v1/qiyu/cards/{card['id']}")["content"]

    page.goto(f"/console/cards/{card['id']}/")
    page.click(".cv-more")
    page.click(".cv-goods:has-text('猫砂')")
    assert page.inner_text(".cb-said") == "猫砂"
    assert saved() == EVERY_KIND

    page.locator("#card-builder section").nth(1).get_by_role("button", name="商品").click()
    page.fill("[data-place='floatCards[0].data[0].title'] input", "罐头")
    for price in ("5", " "):
        page.fill("[data-place='floatCards[0].data[0].price'] input", price)
    assert "罐头" in page.inner_text(".cv-strip")
    assert saved() == EVERY_KIND
    assert "第 1 项" in page.inner_text(".cb-refused .m-note")
    page.select_option("[data-place='floatCards[0].data[0].action'] select", "1")
    page.locator("[data-place='cards[1]']").get_by_label("上移").first.click()
    first, second, *others = EVERY_KIND["cards"]
    floating = [{"type": "product", "data": [{"title": "罐头", "action": 1}]}]
    assert saved() == EVERY_KIND | {"cards": [second, first, *others], "floatCards": floating}

    # A made-up handler, since Chromium reports a real one against the page's policy even in an inert document.
    unsafe = '<p onmeow="x()">a<script>x()</script><a href="javascript:x()">b</a><form><i style="top:0">c</i></form>'
    cleaned = page.evaluate("html => meow.el('div', {}, meow.safeHtml(html)).innerHTML", unsafe)
    assert cleaned == "<p>a<a>b</a></p><i>c</i>"
