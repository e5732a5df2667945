import pytest

from tests.support.knowledge import COLLECTIONS, FAQS, find, found, import_faqs
from tests.support.model import DEFAULT_REPLY

OPENED = {"question": "已拆封能退吗", "phrasings": ["Can I return 1.5 kg?"], "answer": "不能退。", "verbatim": True}
SHEET = "问题,相似问法,答案\n怎么开发票,能开专票吗,在订单页申请。\n几点发货,,下午四点。\n"


def outcomes(report):
    return [row["outcome"] for row in report["rows"]]


def listed(tenant):
    names = {row["id"]: row["name"] for row in tenant.get(COLLECTIONS)["results"]}
    faqs = sorted(tenant.get(FAQS)["results"], key=lambda faq: (faq["question"], faq["answer"]))
    unique = dict.fromkeys(("id", "created_at", "updated_at"))
    return [faq | unique | {"collection_id": names.get(faq["collection_id"])} for faq in faqs]


def test_an_equal_question_is_answered_word_for_word(tenant, platform):
    faq = tenant.create(FAQS, **OPENED)["id"]
    for question in ("已拆封能退吗", " 已拆封，能退嗎？", "ＣＡＮ i return 1.5 kg"):
        turn = tenant.ask(question)
        assert (turn.reply, turn.cited, turn.one("stats")["iterations"]) == ("不能退。", [faq], 1)
        assert turn.one("kb_refs")["refs"][0]["seq"] == 0
    assert (platform.requests, tenant.history()[-1]) == ([], "不能退。")


def test_a_near_question_or_an_unmarked_answer_goes_to_the_model(tenant, platform):
    faq = tenant.create(FAQS, **OPENED)["id"]
    turn = tenant.ask("未拆封能退吗")
    assert (turn.reply, turn.cited) == (DEFAULT_REPLY, [faq])
    assert "已拆封能退吗\n不能退。" in platform.dialogue[-1]
    assert tenant.ask("Can I return 15 kg?").reply == DEFAULT_REPLY
    tenant.patch(f"{FAQS}/{faq}", verbatim=False)
    assert tenant.ask("已拆封能退吗").reply == DEFAULT_REPLY


def test_equal_faqs_that_disagree_all_go_to_the_model(tenant, platform):
    first = tenant.create(FAQS, **OPENED)["id"]
    assert "same question" in tenant.expect(400, "POST", FAQS, OPENED)["error"]
    second = tenant.create(FAQS, question="开封了", phrasings=["已拆封能退吗"], answer="可以退。", verbatim=True)["id"]
    turn = tenant.ask("已拆封能退吗")
    assert (turn.reply, sorted(turn.cited)) == (DEFAULT_REPLY, sorted([first, second]))
    assert "不能退。" in platform.dialogue[-1] and "可以退。" in platform.dialogue[-1]


def test_an_edit_or_a_deletion_takes_effect_at_once(tenant):
    path = f"{FAQS}/{tenant.create(FAQS, **OPENED)['id']}"
    assert len(found(tenant, "return")) == 1
    tenant.patch(path, answer="请联系客服。", phrasings=[])
    assert (tenant.ask("已拆封能退吗").reply, found(tenant, "return")) == ("请联系客服。", [])
    tenant.delete(path)
    assert (tenant.ask("已拆封能退吗").cited, tenant.get("/v1/kb/status")["chunks"]) == ([], 0)


def test_a_bad_faq_names_its_field(tenant):
    for field, value in (("question", "问" * 301), ("answer", " "), ("phrasings", "x"), ("phrasings", ["x"] * 201)):
        assert field in tenant.expect(400, "POST", FAQS, OPENED | {field: value})["fields"]
    assert "word or number" in tenant.expect(400, "POST", FAQS, OPENED | {"question": "？？"})["error"]


def test_a_preview_changes_nothing_and_a_second_import_updates(tenant):
    assert outcomes(import_faqs(tenant, "问题,答案,分组\n问,答,新的", preview="true")) == ["created"]
    assert tenant.get(FAQS)["results"] == tenant.get(COLLECTIONS)["results"] == []
    assert outcomes(import_faqs(tenant, SHEET)) == ["created", "created"]
    assert outcomes(import_faqs(tenant, SHEET.replace("四点", "五点").encode("gbk"))) == ["unchanged", "updated"]
    assert len(listed(tenant)) == 2
    assert [passage["text"] for passage in find(tenant, "几点发货", top_k=1)] == ["几点发货\n下午五点。"]


def test_bad_rows_are_reported_and_the_rest_go_in(tenant):
    rows = [
        "好,答,,",
        "没答案,,,",
        "好,重复,,",
        f"{'长' * 301},答,,",
        f"组,答,{'组' * 101},",
        "期,答,,下周",
        "远,答,,9999-12-31",
    ]
    report = import_faqs(tenant, "\n".join(["问题,答案,分组,失效时间", *rows]))
    assert [row["row"] for row in report["rows"] if row["problem"]][:5] == [3, 4, 5, 6, 7]
    assert report["counts"]["created"] == len(listed(tenant)) == 7 - report["counts"]["skipped"]
    assert outcomes(report)[0] == "created"
    assert import_faqs(tenant, "甲,乙,丙\n1,2,3", status=400)["error"]


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
def test_an_export_reads_back_the_same(new_tenant, kind):
    tenant, other = new_tenant(), new_tenant()
    collection = tenant.create(COLLECTIONS, name="售后")["id"]
    tenant.create(FAQS, **OPENED, collection_id=collection, valid_until="2031-01-01T00:00:00+08:00")
    tenant.create(FAQS, question="=1+1", answer="007", valid_from="2030-05-06T07:08:09Z")
    tenant.create(
        FAQS, **OPENED | {"answer": '第一行，"引号"\n\n第二行', "phrasings": ["甲；乙", "a|b"]}, enabled=False
    )
    sheet = tenant.request("GET", f"{FAQS}/export?format={kind}").content
    assert outcomes(import_faqs(other, sheet, f"faqs.{kind}")) == ["created"] * 3
    assert listed(other) == listed(tenant)
    assert outcomes(import_faqs(tenant, sheet, f"faqs.{kind}")) == ["unchanged"] * 3


def test_neighbouring_rows_may_give_one_question_to_two_collections(tenant):
    report = import_faqs(tenant, "问题,答案,分组\n几点发货,四点,甲店\n几点发货,五点,乙店")
    assert outcomes(report) == ["created", "created"]
