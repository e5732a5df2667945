"""Failures, silence and repeated questions: the visitor always gets a completed message, and gets it once."""

import threading

import pytest

from tests.support.mock_server import STALL
from tests.support.model import DEFAULT_REPLY, delta, fails, says, stream
from tests.support.qiyu import Qiyu, signature, visit


@pytest.fixture(scope="module")
def impatient(deploy, server):
    """A second process on the shared server's database, which bears little silence."""
    return deploy(**server.settings, MEOW_QIYU_SILENCE_TIMEOUT=1).start()


def test_a_failure_hands_off_after_any_partial_answer(tenant, platform):
    qiyu = Qiyu(tenant)
    platform.script(fails(400), stream(delta("一半")), says("<p></p>"))
    chats = [qiyu.ask() for _ in range(3)]
    assert [(chat.answer, bool(chat.transfer)) for chat in chats] == [(None, True), ("一半", True), (None, True)]
    assert {row["reason"] for row in qiyu.hand_offs(3)} == {"failure"}
    assert "upstream detail" not in str([chat.messages for chat in chats])


def test_a_fallback_streams_only_if_no_text_has_gone_out(tenant, own):
    tenant.use_provider(own)
    qiyu = Qiyu(tenant)
    own.script(fails(401), stream(delta("一半")))
    assert qiyu.ask().messages == [("ANSWER", DEFAULT_REPLY)]
    chat = qiyu.ask(replaced=True)
    assert (chat.deltas, chat.messages) == (["一半"], [("ANSWER", DEFAULT_REPLY)])


@pytest.mark.parametrize(
    ("reply", "answer"),
    [(says(*[delta(reasoning_content="hm"), 0.1] * 100), None), (says("一半", STALL), "一半")],
    ids=["endless reasoning", "a stall in mid-answer"],
)
def test_silence_is_a_failure(tenant, server, impatient, platform, reply, answer):
    qiyu = Qiyu(tenant)
    qiyu.url = qiyu.url.replace(server.url, impatient.url)
    platform.script(reply)
    chat = qiyu.ask()
    assert (chat.answer, chat.types[-1], qiyu.hand_offs()[0]["detail"]) == (answer, "TRANSFER_AGENT", "silence")
    assert platform.requests[0].hung_up.wait(10)
    assert "Traceback" not in impatient.log


def test_text_that_is_held_back_after_a_fallback_is_silence(tenant, server, impatient, platform, own):
    tenant.use_provider(own)
    qiyu = Qiyu(tenant)
    qiyu.url = qiyu.url.replace(server.url, impatient.url)
    own.script(stream(delta("一半")))
    platform.script(says(*["字", 0.1] * 50))
    assert qiyu.ask(replaced=True).transfer
    assert qiyu.hand_offs()[0]["detail"] == "silence"


def test_a_repeat_is_free_within_its_scope(tenant, platform):
    qiyu = Qiyu(tenant)
    platform.script(says("first"))
    assert [qiyu.ask(questionUid="q").answer for _ in range(2)] == ["first"] * 2
    assert len(tenant.get("/v1/usage/ledger")["results"]) == 1
    for other in ({"sessionId": 2}, {"sourceType": 2}, {"foreignId": "v"}):
        assert qiyu.ask(questionUid="q", **other).answer == DEFAULT_REPLY
    assert qiyu.ask(questionUid="q", robotId=1).transfer
    assert Qiyu(tenant).ask(questionUid="q").answer == DEFAULT_REPLY


def test_a_repeat_gets_the_answer_that_is_under_way_after_a_hang_up(tenant, platform):
    qiyu, go_on = Qiyu(tenant), threading.Event()
    platform.script(says("前", go_on, "后"))
    with qiyu.open(questionUid="q") as first:
        assert "event:message.delta" in first
    with qiyu.open(questionUid="q") as repeat:
        assert next(repeat) == "event:chat.start"
        go_on.set()
        assert any(line.startswith('data:{"content":"前后","completedAt"') for line in repeat)
    assert len(platform.requests) == 1


def test_another_process_repeats_the_answer_that_is_under_way(tenant, server, impatient, platform):
    qiyu = Qiyu(tenant)
    platform.script(says(*["字", 0.1] * 13))  # longer than the silence that it bears, but never silent
    qiyu.url = qiyu.url.replace(server.url, impatient.url)
    with qiyu.open(questionUid="q") as first:
        assert "event:message.delta" in first
        qiyu.url = qiyu.url.replace(impatient.url, server.url)
        assert qiyu.ask(questionUid="q").messages == [("ANSWER", "字" * 13)]
    assert len(platform.requests) == 1


def test_another_process_knows_a_used_signature(tenant, server, impatient):
    qiyu, signed = Qiyu(tenant), signature()
    assert qiyu.post(visit(), signed).status_code == 200
    qiyu.url = qiyu.url.replace(server.url, impatient.url)
    assert qiyu.post(visit(), signed).status_code == 401
