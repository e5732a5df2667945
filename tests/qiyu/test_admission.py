"""Signatures, replays, malformed bodies, and what the call log says of each."""

import hashlib
import time

import pytest

from tests.support.model import DEFAULT_REPLY
from tests.support.qiyu import SECRET, Chat, Qiyu, query_signature, signature, visit
from tests.support.waiting import eventually


def test_both_forms_in_either_case_and_either_unit_of_time(tenant):
    qiyu, body, upper = Qiyu(tenant), visit(), signature()
    replies = [
        qiyu.post(body, {}, query_signature(body)),
        qiyu.post(visit(), upper | {"checksum": upper["checksum"].upper()}),
        qiyu.post(visit(), signature(moment=int(time.time() * 1000))),
        *(qiyu.post(visit(), signature(moment=int(time.time()) + off)) for off in (-270, 270)),
    ]
    assert [Chat(reply).answer for reply in replies] == [DEFAULT_REPLY] * 5
    assert {call["outcome"] for call in qiyu.calls(5)} == {"answered"}
    assert SECRET not in str(tenant.get(qiyu.connection_path)) + str(tenant.get("/v1/audit"))


def test_refusals_look_alike_and_the_log_tells_them_apart(tenant, platform):
    qiyu = Qiyu(tenant)
    refusals = [
        ("no_signature", {}, None),
        ("incomplete", {"checksum": signature()["checksum"]}, None),
        ("wrong_secret", signature("other"), None),
        ("wrong_secret", {}, query_signature(b"another body")),
        ("bad_time", signature(moment="noon"), None),
        ("clock_off", signature(moment=int(time.time()) - 400), None),
        ("clock_off", signature(moment=int(time.time()) + 400), None),
    ]
    for count, (cause, headers, query) in enumerate(refusals, 1):
        reply = qiyu.post(visit(), headers, query)
        assert (reply.status_code, reply.json()) == (401, {"error": "未授权"})
        call = qiyu.calls(count)[0]
        assert (call["refused"], call["outcome"]) == (True, cause)
        assert set(headers) <= set(call["header_names"])
    assert "off by +" in call["diagnosis"]
    assert tenant.request("GET", qiyu.url).status_code == 200
    qiyu.url += "0"
    assert qiyu.post(visit()).status_code == 401
    assert platform.requests == []


def test_a_signature_serves_one_body(tenant, platform):
    qiyu, body, signed = Qiyu(tenant), visit(), signature()
    query = query_signature(body)
    assert Chat(qiyu.post(body, signed, query)).messages == Chat(qiyu.post(body, signed)).messages
    as_headers = query | {"nonce": hashlib.md5(body).hexdigest()}
    for used in (signed, signed | {"checksum": signed["checksum"].upper()}, as_headers):
        assert qiyu.post(visit(), used).status_code == 401
    assert qiyu.post(b"{", signed).status_code == 401
    assert [call["outcome"] for call in qiyu.calls(6)].count("replayed") == 4
    assert len(platform.requests) == 1


def test_a_malformed_body_is_a_400_that_uses_up_its_signature(tenant, platform):
    qiyu = Qiyu(tenant)
    wrong = [{"robotId": "x"}, {"sessionId": 2**63}, {"sourceType": 3}, {"questionUid": ""}, {"historyMsg": 1}]
    bodies = [b"", b"[]", b"{}", b"\xff", b'{"x":' + b"[" * 50_000, visit(None), *(visit(**one) for one in wrong)]
    for body in bodies:
        assert qiyu.post(body, signed := signature()).status_code == 400
    assert {call["outcome"] for call in qiyu.calls(len(bodies))} == {"malformed"}
    assert "historyMsg" in qiyu.post(bodies[-1]).json()["error"]
    assert qiyu.post(visit(), signed).status_code == 401
    assert platform.requests == []


@pytest.mark.parametrize("visitor", ["v" * 201, "v\0"], ids=["long", "NUL"])
def test_a_visitor_id_that_cannot_be_stored_counts_as_none(tenant, visitor):
    assert Qiyu(tenant).ask(foreignId=visitor, questionUid="q" * 300, sessionId=2**63 - 1).answer == DEFAULT_REPLY
    assert not tenant.get("/v1/turns")["results"][0]["visitor_id"]


def test_the_log_is_bounded_and_a_flood_does_not_hide_a_refusal(tenant):
    qiyu, body = Qiyu(tenant), visit("转人工")
    qiyu.post(body, {})
    for _ in range(155):
        qiyu.post(body)
    eventually(lambda: 100 < len(qiyu.calls()) < 120)
    assert qiyu.calls()[-1]["outcome"] == "no_signature"
