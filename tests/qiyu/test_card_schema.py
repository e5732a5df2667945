import copy

import pytest
from django.core.exceptions import ValidationError
from django.utils import translation
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.qiyu.cards.schema import check_content

URL = "https://shop.example/猫?a=1&b=2"
MINI = {"type": "miniProgram", "appid": "wx9", "name": "店", "title": "看看", "thumburl": URL, "pagepath": "p/a?x=1"}
LINE = {"title": "猫砂", "picture": URL, "desc": "", "sku": "6L", "payMoney": "9.9", "count": 3, "status": "待发"}
EVERY_CARD = [
    {"type": "product", "data": [{"title": "猫砂", "price": "9.9", "action": 0, "url": URL}], "style": {"divider": 1}},
    {"type": "order", "orderId": "A7", "orderTime": "昨天", "data": [LINE]},
    {"type": "flow", "data": [{"title": "出库", "subtitle": "宁波", "current": 1}, {"title": "签收"}]},
    {"type": "button", "numInRow": 2, "data": [{"title": "退货", "action": 1, "content": "我要退货"}]},
    {"type": "rich", "content": "A & B <100元\r\n>3件"},
    {"type": "image", "img": URL},
    {"type": "title", "content": "上新", "img": URL},
    {"type": "link", "content": "去看", "url": URL},
]


def one(kind, **fields):
    return {"cards": [{"type": kind, **fields}]}


def rich(text):
    return check_content(one("rich", content=text))["cards"][0]["content"]


def test_every_card_comes_back_as_given():
    content = {"cards": [*EVERY_CARD, MINI], "floatCards": EVERY_CARD, "showStyle": 1, "cardLimit": 2}
    assert check_content(copy.deepcopy(content)) == content


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([], "Wrong type: array instead of object"),
        ({"cards": []}, "at least one card"),
        ({"cards": [MINI], "extra": 1}, "extra: Unknown field"),
        ({"cards": [MINI], "showStyle": 2}, "showStyle: This must be one of: 0, 1."),
        ({"cards": [MINI], "showStyle": True}, "showStyle: "),
        ({"cards": [MINI], "cardLimit": 0}, "cardLimit: This must be at least 1."),
        ({"cards": [MINI] * 21}, "cards: There are too many entries: at most 20."),
        ({"floatCards": [MINI]}, "floatCards[0]: A miniProgram card"),
        ({"cards": [MINI | {"appid": " "}]}, "cards[0].appid: This must not be empty."),
        ({"cards": [MINI | {"name": "a\0"}]}, "cards[0].name: This holds a NUL"),
        ({"cards": [MINI | {"\ud800": "\0"}]}, "cards[0]: This holds a NUL"),
        (one("miniprogram"), "cards[0].type: This must be one of: product, order"),
        (one("image"), "cards[0].img: This field is missing."),
        (one("image", img="https://"), "cards[0].img: Enter a whole URL"),
        (one("image", img=URL + "\n"), "cards[0].img: Enter a whole URL"),
        (one("flow", data=[]), "cards[0].data: This must not be empty."),
        (one("title", content="长" * 201), "cards[0].content: This is too long: at most 200"),
        (one("order", data=[LINE, LINE | {"url": "javascript:go()"}]), "cards[0].data[1].url: Enter a whole URL"),
        (one("order", data=[LINE | {"payMoney": 9}]), "cards[0].data[0].payMoney: Wrong type"),
        (one("product", data=[{"title": "a", "action": 0}]), "cards[0].data[0]: Action 0 opens a link"),
        (one("button", data=[{"title": "a", "action": 0}]), "needs a url"),
        (one("button", data=[{"title": "a", "action": 1}]), "needs content"),
        (one("rich", content="<script>go()</script>"), "cards[0].content: Nothing is left"),
        (one("rich", content="<b>" + "&" * 2000), "too long as HTML"),
        ({"cards": [{"type": "rich", "content": "长" * 5000}] * 10}, "too large"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(content, words):
    with translation.override("en"), pytest.raises(ValidationError) as refusal:
        check_content(content)
    assert words in refusal.value.messages[0]


def test_rich_text_keeps_only_safe_markup():
    html = '<b onclick="go()">粗</b><a href="javascript:go()">坏</a><a href="https://a.example/">好</a>'
    assert rich(html) == '<b>粗</b><a>坏</a><a href="https://a.example/">好</a>'


PIECES = [
    "<",
    ">",
    "&",
    "&lt;",
    "\n",
    "a",
    "<a>",
    "</a>",
    "<p>",
    "<table>",
    "<td>",
    "<pre>",
    "<svg>",
    "<script>",
    "<!--",
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_sanitising_twice_changes_nothing(pieces):
    cleaned = rich("字" + "".join(pieces))
    assert "<script" not in cleaned
    assert rich(cleaned) == cleaned
