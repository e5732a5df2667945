from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from apps.qiyu.models import HandOff
from apps.qiyu.policy import Shift, is_open
from tests.support.knowledge import FAQS
from tests.support.model import DEFAULT_REPLY, calls, delta, fails, says
from tests.support.qiyu import CARDS, ROBOT_ID, Qiyu
from tests.support.waiting import eventually

TRANSFER = ["TRANSFER_AGENT"]
CARD = {"cards": [{"type": "title", "content": "新品", "style": {"divider": 0}}]}
FAQ = {"question": "新疆运费多少", "answer": "十八元。", "verbatim": True}


def test_built_in_keywords_and_their_look_alikes(tenant, platform):
    qiyu = Qiyu(tenant, group_id=2**62, transfer_message="稍等")
    asking = ["转人工", "请帮我找人工", "人工客服", "我要投诉！", " 人工。", "轉人工", "为什么不转人工", "转人工费劲"]
    for text in asking:
        assert qiyu.ask(text).transfer == {"transType": 1, "groupId": 2**62, "message": "稍等"}, text
    assert platform.requests == []
    assert {(row["reason"], row["robot_id"]) for row in qiyu.hand_offs(len(asking))} == {("keyword", ROBOT_ID)}
    for text in ("人工智能", "人工草坪", "不用转人工", "我想找人工草坪", "别给我转人工"):
        assert qiyu.ask(text).types == ["ANSWER"], text
    qiyu.configure(default_keywords=False)
    assert qiyu.ask("转人工").types == ["ANSWER"]


def test_a_rule_sends_its_reply_card_and_group_and_outlives_the_card(tenant, platform):
    card = tenant.create(CARDS, name="new", content=CARD)["id"]
    qiyu = Qiyu(tenant, rules=[{"keywords": ["VIP"], "reply": "好的", "card_id": card, "group_id": 9}])
    chat = qiyu.ask("我是ｖｉｐ")
    assert (chat.answer, chat.cards, chat.transfer["groupId"], platform.requests) == ("好的", [CARD], 9, [])
    assert qiyu.ask("viper").answer == DEFAULT_REPLY
    tenant.delete(f"{CARDS}/{card}")
    assert qiyu.ask("vip").types == ["ANSWER", *TRANSFER]


def test_cards_come_from_the_model_and_from_faqs(tenant, platform):
    card = tenant.create(CARDS, name="new", description="新品", content=CARD)["id"]
    qiyu = Qiyu(tenant, app_id=tenant.create("/v1/apps", name="a", tools_enabled=[])["id"])
    platform.script(calls(*[("send_card", {"name": name}) for name in ("new", "new", "none")]), says("**请", "看**"))
    assert qiyu.ask().messages == [("ANSWER", "请看"), ("CARD", CARD)]
    assert platform.offered_tools == {"send_card", "transfer_to_human"}
    tenant.ask()
    assert not platform.offered_tools & {"send_card", "transfer_to_human"}
    tenant.create("/v1/qiyu/faq-cards", faq_id=tenant.create(FAQS, **FAQ)["id"], card_id=card)
    assert qiyu.ask(FAQ["question"]).messages == [("ANSWER", FAQ["answer"]), ("CARD", CARD)]


def test_the_model_hands_off_to_a_named_group_or_the_default(tenant, platform):
    qiyu = Qiyu(tenant, group_id=1, groups=[{"name": "售后", "id": 5}])
    for count, (group, group_id) in enumerate((("售后", 5), ("unknown", 1)), 1):
        platform.script(calls(("transfer_to_human", {"reason": "退款", "group": group}), first=[delta("好的")]))
        chat = qiyu.ask()
        assert (chat.answer, chat.transfer["groupId"], len(platform.requests)) == ("好的", group_id, count)
        row = qiyu.hand_offs(count)[0]
        assert (row["reason"], row["detail"], row["group_id"]) == ("model", "退款", group_id)
    assert tenant.get("/v1/qiyu/handoffs?reason=keyword")["results"] == []


def test_outside_working_hours(tenant):
    far_day = (datetime.now(ZoneInfo("UTC")).isoweekday() + 2) % 7 + 1
    qiyu = Qiyu(tenant, hours=[{"days": [far_day], "start": "9:00", "end": "18:00"}], after_hours_message="下班了")
    assert qiyu.ask("转人工").messages == [("ANSWER", "下班了")]
    assert qiyu.hand_offs()[0]["after_hours"]
    qiyu.configure(transfer_after_hours=True)
    assert qiyu.ask("转人工").types == TRANSFER


@pytest.mark.parametrize(
    ("moment", "is_staffed"), {"07T21:59": False, "07T22:00": True, "08T05:59": True, "08T06:00": False}.items()
)
def test_a_sunday_night_shift_runs_into_monday(moment, is_staffed):
    assert is_open([Shift([7], "22:00", "06:00")], datetime.fromisoformat(f"2024-01-{moment}+08:00")) is is_staffed


def test_a_paused_suspended_or_unmapped_robot_hands_off(tenant, platform):
    qiyu = Qiyu(tenant, enabled=False, group_id=4)
    assert qiyu.ask().transfer["groupId"] == 4
    qiyu.configure(enabled=True)
    assert qiyu.ask(robotId=1).transfer["groupId"] == 0
    tenant.update(suspended=True)
    assert qiyu.ask().types == TRANSFER
    tenant.update(suspended=False)
    tenant.delete(f"/v1/apps/{qiyu.app_id}")
    assert qiyu.ask().transfer["groupId"] == 4
    reasons = sorted((row["reason"], row["detail"]) for row in qiyu.hand_offs(4))
    assert reasons == [("paused", ""), ("paused", "suspended"), ("unmapped", ""), ("unmapped", "")]
    assert ("unmapped", 1) in [(call["outcome"], call["robot_id"]) for call in qiyu.calls(4)]
    assert platform.requests == []


def test_misses_count_since_the_last_answer_or_hand_off(tenant):
    tenant.create(FAQS, **FAQ)
    qiyu, miss = Qiyu(tenant, miss_limit=2), "火箭发动机的推力怎么算"
    transfers = [bool(qiyu.ask(text).transfer) for text in (miss, FAQ["question"], miss, "你好", miss)]
    assert transfers == [False, False, False, False, True]
    assert qiyu.hand_offs()[0]["reason"] == "misses"
    assert qiyu.ask(miss).transfer is None


@pytest.mark.parametrize("limit", [{"rate_limit": 1}, {"monthly_token_quota": 1}], ids=str)
def test_over_a_limit_rules_and_exact_faqs_still_answer(new_tenant, limit):
    tenant = new_tenant(**limit)
    tenant.create(FAQS, **FAQ)
    qiyu = Qiyu(tenant, rules=[{"keywords": ["地址"], "reply": "杭州"}])
    assert TRANSFER in [qiyu.ask().types for _ in range(3)]
    assert (qiyu.ask("地址").answer, qiyu.ask(FAQ["question"]).answer) == ("杭州", FAQ["answer"])
    assert qiyu.hand_offs()[0]["reason"] == "limit"


def test_a_session_gets_sixty_turns_a_minute(new_tenant):
    qiyu = Qiyu(new_tenant(rate_limit=0))
    assert next(count for count in range(122) if qiyu.ask().transfer) >= 60  # the minute may roll over once
    assert "60" in qiyu.hand_offs()[0]["detail"]
    assert qiyu.ask(sessionId=2).answer == DEFAULT_REPLY


def test_assisting_never_transfers_and_a_test_is_marked(tenant, platform):
    qiyu = Qiyu(tenant)
    assert qiyu.ask("转人工", sourceType=1).messages == [("ANSWER", DEFAULT_REPLY)]
    assert "transfer_to_human" not in platform.offered_tools
    platform.script(fails(400))
    assert qiyu.ask(sourceType=1).types == qiyu.ask(sourceType=1, robotId=1).types == ["ANSWER"]
    assert qiyu.ask("转人工", sourceType=2).types == TRANSFER
    qiyu.calls(4)
    assert eventually(lambda: [row.is_test for row in tenant.rows(HandOff)]) == [True]
