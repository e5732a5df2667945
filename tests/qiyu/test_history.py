"""What the model is shown of 七鱼's messages."""

import json

from tests.support.model import DEFAULT_REPLY
from tests.support.qiyu import Qiyu

PICTURE = "https://img.example/cat.png"


def said(content, kind=1, role="user"):
    return {"role": role, "content": content if isinstance(content, str) else json.dumps(content), "mType": kind}


def test_the_context_is_the_history_sent_without_the_repeated_question(tenant, platform):
    qiyu = Qiyu(tenant)
    qiyu.ask("unseen")
    qiyu.ask("多少钱", historyMsg=[said("猫砂"), said("<p>有的</p>", 110, "assistant"), said("多少钱")])
    assert platform.dialogue == ["猫砂", "有的", "多少钱"]
    assert "不要编造" in platform.system_prompt


def test_cards_become_short_text_that_no_rule_reads(tenant, platform):
    qiyu = Qiyu(tenant)
    for kind, label in {100: "[自定义消息]", 102: "[卡片]", 1001: "[商品]", 1002: "[订单]"}.items():
        card = said({"title": "人工客服手册", "url": "https://shop.example/1", "desc": "长" * 5000}, kind)
        assert qiyu.ask(card["content"], historyMsg=[card]).answer == DEFAULT_REPLY
        (text,) = platform.dialogue
        assert text.startswith(f"{label} title: 人工客服手册")
        assert len(text) < 600


def test_images_go_to_the_model(tenant, platform):
    qiyu = Qiyu(tenant)
    for image in (PICTURE, json.dumps({"url": PICTURE, "w": 1})):
        for question, history in ((image, []), ("这是什么", [said(image, 2)])):
            qiyu.ask(question, historyMsg=history)
            assert json.dumps(platform.dialogue).count(f'"url": "{PICTURE}"') == 1
    qiyu.ask(historyMsg=[said("file:///cat.png", 2)])
    assert "cat.png" not in str(platform.dialogue)


def test_odd_entries_cost_no_answer(tenant, platform):
    qiyu = Qiyu(tenant)
    not_entries = [None, "text", 7, 1.5, True, []]
    partial = [{}, {"role": "user"}, {"content": "kept"}, {"role": 1, "content": 2, "mType": {}}, {"content": [1]}]
    odd = [said("a\0b"), said(" ", 102), said("{", 1001), said({"url": "https://a.example/\ud800"}, 2), said("x", 9)]
    assert qiyu.ask(historyMsg=[*not_entries, *partial, *odd]).answer == DEFAULT_REPLY
    assert "kept" in str(platform.dialogue)
    for question in ("", " ", "\0", json.dumps({"title": "\ud800\0"})):
        assert qiyu.ask(question, historyMsg=None).answer == DEFAULT_REPLY
