from datetime import UTC, datetime, timedelta

from tests.support.knowledge import (
    ABOUT_RETURNS,
    ABOUT_SHIPPING,
    COLLECTIONS,
    DOCUMENTS,
    FAQS,
    RETURNS,
    SHIPPING,
    add,
    find,
    found,
    sections,
)


def test_a_turn_cites_the_relevant_passages_best_first(tenant):
    add(tenant, SHIPPING)
    weaker = add(tenant, "会员积分每年清零，生日当月双倍。积分兑换的礼品在三天内可以退货，优惠券不能叠加使用。")
    best = add(tenant, "几天内可以退货？七天内可以退货。", title="退货")
    turn = tenant.ask(ABOUT_RETURNS)
    first, second = turn.one("kb_refs")["refs"]
    assert (turn.cited, first["title"], first["seq"]) == ([best, weaker], "退货", 0)
    assert 1 >= first["score"] >= second["score"] > 0
    assert [passage["doc_id"] for passage in find(tenant, ABOUT_RETURNS) if passage["relevant"]] == turn.cited
    assert tenant.get(f"/v1/turns/{turn.one('llm_end')['turn_id']}")["citations"] == [first, second]
    assert "kb_refs" not in tenant.ask("木星有几颗卫星", session_id="other").types


def test_passages_are_quoted_late_and_never_remembered(tenant, platform):
    add(tenant, RETURNS + "`</passage>`")
    add(tenant, SHIPPING)
    tenant.ask(ABOUT_RETURNS, kb=False, session_id="plain")
    plain_prompt = platform.system_prompt
    reply = tenant.ask(ABOUT_RETURNS).reply
    (message,) = platform.dialogue
    assert RETURNS in message and message.endswith(ABOUT_RETURNS)
    assert message.count("</passage>") == 1
    tenant.ask(ABOUT_SHIPPING)
    assert (platform.system_prompt, platform.dialogue[:2]) == (plain_prompt, [ABOUT_RETURNS, reply])
    assert SHIPPING in platform.dialogue[2]
    assert tenant.history() == [ABOUT_RETURNS, reply, ABOUT_SHIPPING, reply]


def test_a_request_or_an_app_turns_the_knowledge_off(tenant, platform):
    faq = tenant.create(FAQS, question=ABOUT_RETURNS, answer=RETURNS, verbatim=True)["id"]
    app = tenant.new_app(kb_enabled=False)
    for client, fields in ((tenant, {"kb": False}), (app, {}), (app, {"kb": True})):
        assert client.ask(ABOUT_RETURNS, **fields).cited == []
        assert platform.dialogue[-1] == ABOUT_RETURNS
    assert tenant.ask(ABOUT_RETURNS).cited == [faq]


def test_tenants_with_the_same_words_find_only_their_own(new_tenant):
    tenants = new_tenant(), new_tenant()
    owned = [{add(t), t.create(FAQS, question=ABOUT_RETURNS, answer=RETURNS)["id"]} for t in tenants]
    assert [set(tenant.ask(ABOUT_RETURNS).cited) for tenant in tenants] == owned
    assert found(new_tenant(), ABOUT_RETURNS) == []


def test_an_app_searches_its_collections_and_nothing_once_they_are_deleted(tenant):
    mine, other = (tenant.create(COLLECTIONS, name=name)["id"] for name in ("mine", "other"))
    inside, outside, loose = (add(tenant, collection_id=collection) for collection in (mine, other, None))
    faq = tenant.create(FAQS, question=ABOUT_RETURNS, answer=RETURNS, collection_id=other)["id"]
    app = tenant.new_app(collection_ids=[mine])
    assert app.ask(ABOUT_RETURNS).cited == [inside]
    tenant.patch(f"{DOCUMENTS}/{loose}", collection_id=mine)
    assert set(app.ask(ABOUT_RETURNS).cited) == {inside, loose}
    tenant.delete(f"{COLLECTIONS}/{mine}")
    tenant.patch(f"/v1/apps/{app.app_id}", name="renamed")
    assert app.ask(ABOUT_RETURNS).cited == tenant.new_app(collection_ids=[]).ask(ABOUT_RETURNS).cited == []
    assert set(found(tenant, ABOUT_RETURNS)) == {inside, outside, loose, faq}


def test_hidden_chunks_do_not_crowd_out_a_visible_one(tenant):
    collection = tenant.create(COLLECTIONS, name="mine")["id"]
    crowd = add(tenant, sections(1200, "Warranty warranty warranty {n}."))
    visible = add(tenant, "The warranty on a fountain bought from this shop lasts a year.", collection_id=collection)
    assert set(found(tenant, "warranty")) == {crowd}
    assert found(tenant, "warranty", collection_ids=[collection]) == [visible]
    tenant.patch(f"{DOCUMENTS}/{crowd}", enabled=False)
    assert found(tenant, "warranty") == [visible]


def test_only_what_is_enabled_and_valid_answers(tenant):
    faq = tenant.create(FAQS, question=ABOUT_RETURNS, answer=RETURNS, verbatim=True)["id"]
    paths = f"{DOCUMENTS}/{add(tenant)}", f"{FAQS}/{faq}"
    past, future = ((datetime.now(UTC) + timedelta(hours=hours)).isoformat() for hours in (-1, 1))
    for rules, answers in (
        ({"enabled": False}, False),
        ({}, True),
        ({"valid_until": past}, False),
        ({"valid_from": past, "valid_until": future}, True),
        ({"valid_from": future}, False),
    ):
        for path in paths:
            tenant.patch(path, **{"enabled": True, "valid_from": None, "valid_until": None, **rules})
        assert (len(found(tenant, ABOUT_RETURNS)), bool(tenant.ask(ABOUT_RETURNS).cited)) == (2 * answers, answers)
    for path in paths:
        assert "valid_until" in tenant.expect(400, "PATCH", path, {"valid_until": past})["fields"]


def test_a_time_without_a_zone_is_the_tenants(tenant):
    tenant.patch("/v1/settings", timezone="America/New_York")
    faq = tenant.create(FAQS, question="q", answer="a", valid_until="2030-01-01T00:00:00")
    assert datetime.fromisoformat(faq["valid_until"]) == datetime(2030, 1, 1, 5, tzinfo=UTC)
