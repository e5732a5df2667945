"""The shop and its questions are model-labelled."""

from collections import Counter

import pytest

from apps.knowledge.language.follow_up import search_text
from apps.knowledge.language.relevance import Gate
from apps.knowledge.language.terms import index_terms

SHOP = {
    "退货": "签收后七天内可以无理由退货，商品需要保持完好。",
    "配送": "订单满九十九元包邮，新疆、西藏加收十五元。默认发中通。",
    "发票": "在订单页面申请电子发票，可以填写公司抬头。",
    "保修": "整机质保两年，出现故障可预约上门维修。",
    "净水器": "清泉净水器 JS-300 采用五级过滤，售价1299元。滤芯每六个月更换一次。",
    "加湿器": "云雾加湿器 JS-410 容量四升，售价199元，噪音低于30分贝。",
    "门店": "地址：文三路88号。营业时间为每天9:00至21:00。",
    "Kettle": "The Aurora kettle costs $39 and has a two-year warranty.",
    "Shipping": "Orders over $50 ship free. We deliver to Canada.",
}
PASSAGES = {title: f"{title}\n{text}" for title, text in SHOP.items()}
FREQUENCY = Counter(term for passage in PASSAGES.values() for term in set(index_terms(passage).split()))
QUESTIONS = [
    ("亲，请问一下这个退货的话几天内可以啊", "退货"),
    ("不想要了能退吗", "退货"),
    ("我上周给我妈买了条围巾，她不太喜欢，想问下怎么退货", "退货"),
    ("買錯了可以退貨嗎", "退货"),
    ("邮费多少", "配送"),
    ("运费多少？另外可以开发票吗", "配送"),
    ("运费多少？另外可以开发票吗", "发票"),
    ("坏了怎么办", "保修"),
    ("JS-300 能退货吗", "退货"),
    ("js300什么价", "净水器"),
    ("加湿器吵不吵", "加湿器"),
    ("你们店在哪", "门店"),
    ("几点关门", "门店"),
    ("how much is the kettle?", "Kettle"),
    ("Hi, do you do deliveries to Canada? Thanks!", "Shipping"),
    (search_text("那保修呢", ["介绍一下清泉净水器"]), "保修"),
]


def gate(question, size=None):
    return Gate(question, FREQUENCY.__getitem__, size or len(SHOP))


def cited(question):
    judge = gate(question)
    return {title for title, passage in PASSAGES.items() if judge.admits(judge.evidence(passage), None, "")}


@pytest.mark.parametrize(("question", "title"), QUESTIONS)
def test_a_shop_question_cites_its_passage(question, title):
    assert title in cited(question) and len(cited(question)) <= 3


@pytest.mark.parametrize(("question", "title"), QUESTIONS)
def test_a_knowledge_base_of_one_passage(question, title):
    terms = set(index_terms(PASSAGES[title]).split())
    judge = Gate(question, lambda term: int(term in terms), 1)
    assert judge.admits(judge.evidence(PASSAGES[title]), None, "")


@pytest.mark.parametrize(
    "message", ["明天会下雨吗", "可以推荐一部电影吗", "你每天都吃什么", "红烧肉怎么做", "I'm bored"]
)
def test_chatter_cites_nothing(message):
    assert not gate(message).is_small_talk and not cited(message)


@pytest.mark.parametrize("message", ["", "？？", "👍", "亲，在吗", "嗯嗯好的，谢谢啦", "哈哈哈哈哈", "Hi! Thank you."])
def test_small_talk_is_never_admitted(message):
    judge = gate(message)
    assert judge.is_small_talk and not judge.admits(judge.evidence(message), 1.0, "")


def test_a_passage_on_another_code_is_weak_however_alike():
    assert cited("JS-410 多少钱") == {"加湿器"}
    judge = gate("JS-999 多少钱")
    assert not judge.admits(judge.evidence(PASSAGES["净水器"]), 0.99, "")


def test_among_many_chunks_a_passing_mention_is_not_enough():
    story = "他们沿着河岸走了很远。" * 40
    few, many = gate("天气怎么样", 1), gate("天气怎么样", 100_000)
    assert few.admits(few.evidence(f"游记\n{story}那里天气很好。"), None, "")
    assert not many.admits(many.evidence(f"游记\n{story}那里天气很好。"), None, "")
    assert many.admits(many.evidence(f"本地天气\n{story}"), None, "")
    postage = gate("包邮吗", 100_000)
    assert postage.admits(postage.evidence(f"须知\n{story}全场包邮。"), None, "")


def test_an_unknown_embedder_is_believed_only_when_it_is_sure():
    judge = gate("寄过来要另外给钱么")
    assert judge.admits(0, 0.7, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    assert not judge.admits(0, 0.7, "unknown")
    assert judge.admits(0, 0.97, "unknown")


def test_a_long_question_asks_for_few_frequencies():
    asked = []
    judge = Gate("".join(map(chr, range(0x4E00, 0x9FA0))) + "，怎么退货", lambda term: asked.append(term) or 0, 9)
    assert len(asked) < 200 and 0 < judge.evidence(PASSAGES["退货"]) <= 1
